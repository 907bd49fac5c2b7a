"""MediaPipe's landmarks in JSON. It has no file format, so this looks for poses wherever people put them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.layouts import LAYOUTS
from ..detections import Detections
from .arrays import scores_in_channels
from .assembly import Request, already_3d, assemble, nobody
from .joint_names import choose_skeleton
from .numbering import number_labels, split_number
from .records import (
    Landmarks,
    as_landmarks,
    first_record,
    fps_of,
    image_size_of,
    is_point,
    require_id,
    shrink,
)

_MEDIAPIPE = LAYOUTS['mediapipe']
_FRAME_KEYS = ('frame', 'frame_id', 'frame_index', 'frame_idx', 'frame_number', 'frame_num', 'frame_no')
_POSE_KEY = re.compile('landmark|keypoints')
_NOT_THE_BODY = re.compile('world|3_?d|hand|face')


def matches(document: Any) -> bool:
    frames = _frames(document)
    return any(_poses(frame) for _, frame in frames) or any(
        _POSE_KEY.search(key) for key in first_record([frame for _, frame in frames[:1]]) if 'landmark' in key
    )


def read(document: Any, request: Request) -> Detections:
    frames = _frames(document)
    found = [(number, pose) for number, frame in frames for pose in _poses(frame)]
    if not found:
        keys = [key for key in first_record([frames[0][1]]) if 'landmark' in key]
        if all('world' in key for key in keys):
            raise already_3d("they are MediaPipe's world landmarks")
        raise nobody(len(frames))
    first = found[0][1]
    for number, pose in found:
        if len(pose.values) != len(first.values) or pose.names != first.names:
            raise InputError(
                f'frame {number}: its {len(pose.values)} landmarks differ from the first {len(first.values)}'
            )
    values = np.array([pose.values for _, pose in found])
    skeleton = choose_skeleton(values.shape[1], request.layout, first.names)
    is_mediapipe = set(skeleton.joints) <= set(_MEDIAPIPE.joints) and (first.names or skeleton == _MEDIAPIPE)
    if first.has_depth and not is_mediapipe:
        raise already_3d('each joint has a z')
    headers = [document, *(document.values() if isinstance(document, dict) else ()), frames[0][1]]
    return assemble(
        request,
        'MediaPipe' if skeleton.name == _MEDIAPIPE.name else 'JSON landmarks',
        skeleton,
        values[..., :2],
        values[..., 2] if (values[..., 2] > 0).any() else None,  # some versions leave every visibility 0
        np.array([number for number, _ in found]),
        stills=len(frames) == 1,
        image_size=next(filter(None, map(image_size_of, headers)), None),
        fps=next(filter(None, map(fps_of, headers)), None),
    )


def _frames(document: Any) -> list[tuple[int, Any]]:
    """Each frame's number and content."""
    if isinstance(document, dict):
        if as_landmarks(document) is None and document:
            if all(split_number(key)[1] is not None for key in document):
                numbers, numbered = number_labels(list(document))
                if numbered:
                    return list(zip(numbers.tolist(), document.values(), strict=True))
            for key, value in document.items():
                if key in ('frames', 'data', 'results') or _is_frame_list(key, value):
                    return _frames(value)
        return [(0, document)]
    if isinstance(document, Landmarks) or (isinstance(document, list) and document and is_point(document[0])):
        return [(0, shrink(document))]
    if not isinstance(document, list | np.ndarray):
        return []
    return [(_frame_number(frame, position), frame) for position, frame in enumerate(document)]


def _is_frame_list(key: str, value: Any) -> bool:
    """Under a key such as `landmarks`, a short list holds one picture's people, and a long one frames."""
    if not isinstance(value, list | np.ndarray) or _NOT_THE_BODY.search(key):
        return False
    if any(name in first_record(value) for name in _FRAME_KEYS):
        return True
    return len(value) > 10 and getattr(value, 'ndim', 3) > 2 and any(_poses(frame, key) for frame in value)


def _frame_number(frame: Any, position: int) -> int:
    key = next((key for key in _FRAME_KEYS if key in frame), None) if isinstance(frame, dict) else None
    return position if key is None else require_id(frame[key], f'the {key} of entry {position + 1}')


def _poses(frame: Any, key: str = '') -> list[Landmarks]:
    return list(_find_poses(frame, key))


def _find_poses(value: Any, key: str) -> Iterator[Landmarks]:
    if (landmarks := as_landmarks(value)) is not None:
        yield landmarks
    elif isinstance(value, dict):
        for inner_key, member in value.items():
            if not _NOT_THE_BODY.search(inner_key):
                yield from _find_poses(member, inner_key)
    elif isinstance(value, list):
        for member in value:
            yield from _find_poses(member, key)
    elif isinstance(value, np.ndarray) and _POSE_KEY.search(key) and value.shape[-1] in (2, 3, 4):
        for rows in value.reshape(-1, 1, *value.shape[-2:]) if value.ndim > 1 else ():
            is_mediapipe = rows.shape[1] == len(_MEDIAPIPE)
            scores = scores_in_channels(rows, _MEDIAPIPE if is_mediapipe else None)
            scores = np.ones_like(rows[..., 0]) if scores is None else scores
            yield Landmarks(np.column_stack([rows[0, :, :2], scores[0]]), None, False)
