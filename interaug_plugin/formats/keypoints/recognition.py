"""Telling the formats apart by their content."""

import codecs
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...errors import InputError
from ...geometry.layouts import SkeletonSpec
from ..detections import Detections
from ..files import PathLike, npz_keys, read_array, reading, require_file
from . import alphapose, coco, csv_tables, limits, mediapipe, mmpose, mpii, openpose, videopose3d
from .arrays import read_bare_array, read_plain_npz
from .assembly import Request, already_3d, nobody
from .inputs import SUFFIXES, InputUnit, group_inputs
from .json_blocks import load_json
from .records import as_numbers, first_record, shrink

_JSON_FORMATS = (openpose, mmpose, alphapose, mpii, coco, mediapipe)
_KEYS_OF_3D = ('keypoints_3d', 'positions_3d')


def read_detections(
    path: PathLike | InputUnit, layout: SkeletonSpec | None = None, image_size: tuple[int, int] | None = None
) -> list[Detections]:
    """The clips in a file, a folder or one unit of `group_inputs`, leaving out those with nobody in them.

    Raises InputError if that leaves none.
    """
    clips = []
    for unit in [path] if isinstance(path, InputUnit) else group_inputs([path]):
        request = Request.create(unit.name, layout, image_size)
        require_file(unit.path)
        with reading(unit.path), np.errstate(all='ignore'):  # what overflows float32 becomes absent
            if not (found := [clip for clip in _read_unit(unit, request) if len(clip.frame_ids)]):
                raise nobody()
        clips += found
    return clips


def container_of(path: Path) -> Literal['npy', 'npz', 'json', 'csv']:
    """The kind of file, once it is known to be within the limits on size."""
    if not path.is_file():
        raise InputError(
            f'is a folder with no {", ".join(SUFFIXES)} files' if path.is_dir() else 'is not a file'
        )
    limits.check_file_size(path)
    with path.open('rb') as file:
        start = file.read(4096)
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return 'npy'
    if start.startswith(b'PK\x03\x04'):
        limits.check_unpacked_size(path)
        if not all(key.isprintable() and '.xml' not in key for key in npz_keys(path)):
            raise InputError('is a workbook or another archive, not an npz; save a sheet as CSV')
        return 'npz'
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError('is UTF-16 text; save it as UTF-8')
    if b'\0' in start:
        raise InputError('is not UTF-8 text or NumPy; for a video or a picture, run a 2D pose detector first')
    if not start:
        raise InputError('is empty')
    suffix = path.suffix.lower()
    is_json = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b'{', b'['))
    return 'json' if suffix == '.json' or (is_json and suffix != '.csv') else 'csv'


def _read_unit(unit: InputUnit, request: Request) -> list[Detections]:
    if unit.frame_files:
        return [openpose.read_files(unit.frame_files, request)]
    if unit.path.suffix.lower() == '.bvh':
        raise already_3d('it is a BVH file')
    match container_of(unit.path):
        case 'npy':
            with unit.path.open('rb') as file:
                return [read_bare_array(read_array(file), request, 'NumPy')]
        case 'npz':
            keys = npz_keys(unit.path)
            if videopose3d.KEY in keys:
                return videopose3d.read(unit.path, request)
            _refuse_3d(keys)
            return [read_plain_npz(unit.path, request)]
        case 'json':
            return [_read_json(load_json(unit.path, shrink), request)]
        case 'csv':
            return csv_tables.read(unit.path, request)


def _refuse_3d(keys: Any) -> None:
    for key in _KEYS_OF_3D:
        if key in keys and 'keypoints' not in keys:
            raise already_3d(f'under {key!r}')


def _read_json(document: Any, request: Request) -> Detections:
    _refuse_3d(document if isinstance(document, dict) else first_record(document))
    for json_format in _JSON_FORMATS:
        if json_format.matches(document):
            return json_format.read(document, request)
    if isinstance(document, list) and all(isinstance(frame, list) and not frame for frame in document):
        raise nobody(len(document))
    if (values := as_numbers(document)) is not None:
        return read_bare_array(values, request, 'JSON array')
    keys = list(document if isinstance(document, dict) else first_record(document))
    raise InputError(
        'is JSON, but not from MMPose, OpenPose, AlphaPose, COCO, MPII or MediaPipe, nor a regular array'
        + (f'; its keys are {keys!r:.200}' if keys else '')
    )
