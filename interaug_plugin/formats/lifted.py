"""The array type of lifted poses."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..geometry.skeleton import Skeleton

Space = Literal['root', 'camera', 'world']

AXES: dict[Space, str] = {
    'root': 'x right, y down, z forward (camera frame), origin at the root joint',
    'camera': 'x right, y down, z forward (camera frame), origin at the camera',
    'world': 'x right, y forward, z up, origin on the floor below the camera',
}


@dataclass(frozen=True)
class LiftedPoses:
    """N rows, one for each person in each frame, sorted by frame and then by person."""

    skeleton: Skeleton
    keypoints_3d: np.ndarray  # (N, J, 3) float32 metres
    observed: np.ndarray  # (N, J) bool; false where the input lacked the joint and it was guessed
    track_ids: np.ndarray  # (N,) int64
    frame_ids: np.ndarray  # (N,) int64
    fps: float | None  # None for stills
    space: Space = 'root'
    layout_2d: Skeleton | None = None  # the input, kept to be drawn beside the result
    keypoints_2d: np.ndarray | None = None  # (N, K, 2) float32 pixels
    scores_2d: np.ndarray | None = None  # (N, K) float32; 0 where absent

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.skeleton.joints

    @property
    def axes(self) -> str:
        return AXES[self.space]
