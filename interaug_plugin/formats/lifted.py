"""The array type of lifted poses."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import InputError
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

    def validated(self) -> 'LiftedPoses':
        """Return self, or raise InputError for no rows, wrong shapes or non-finite values."""
        rows, joints = np.size(self.frame_ids), len(self.skeleton)
        if not rows:
            raise InputError('there are no poses')
        if self.skeleton.parents.count(-1) != 1:
            raise InputError(f'skeleton {self.skeleton.name!r} has no single root joint')
        if self.fps is not None and not 0 < self.fps < np.inf:
            raise InputError(f'the frame rate must be positive, not {self.fps}')
        shapes = {'frame_ids': (rows,), 'track_ids': (rows,)}
        shapes_by_joint = {'keypoints_3d': (rows, joints, 3), 'observed': (rows, joints)}
        if self.layout_2d is not None:
            joints_2d = len(self.layout_2d)
            shapes_by_joint |= {'keypoints_2d': (rows, joints_2d, 2), 'scores_2d': (rows, joints_2d)}
        for name, shape in (shapes | shapes_by_joint).items():
            values = getattr(self, name)
            if np.shape(values) != shape:
                raise InputError(f'{name!r} has shape {np.shape(values)}, not {shape}')
            if not np.isfinite([values.min(), values.max()]).all():
                row = np.argwhere(~np.isfinite(values))[0, 0]
                place = f'frame {self.frame_ids[row]}, person {self.track_ids[row]}'
                raise InputError(f'{name!r} is blank, NaN or infinite at {place}')
        return self
