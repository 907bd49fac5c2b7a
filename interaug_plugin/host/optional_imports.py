"""MMPose imports compiled or undeclared packages that lifting never calls."""

import importlib
import sys
from types import ModuleType
from typing import Any

_OPTIONAL = (
    ('mmcv.ops',),
    ('mmdet', 'mmdet.utils'),
    ('torchvision', 'torchvision.transforms', 'torchvision.transforms.functional'),
    ('xtcocotools', 'xtcocotools.coco', 'xtcocotools.cocoeval', 'xtcocotools.mask'),
)
_MMPOSE_PARTS = ('models', 'datasets', 'codecs', 'evaluation', 'engine', 'visualization', 'apis')


class _Placeholder(ModuleType):
    """Lets names be imported from it, and raises when one is called."""

    def __getattr__(self, name: str) -> type:
        if name.startswith('__'):
            raise AttributeError(name)
        message = f'{self.__name__}.{name} is needed here, but {self.__name__} cannot be imported'

        def refuse(*_args: Any, **_kwargs: Any) -> None:
            raise ImportError(message)

        return type(name, (), {'__init__': refuse})


def _importable(name: str) -> bool:
    try:
        importlib.import_module(name)
    except (ImportError, ValueError, AssertionError):  # NumPy ABI and mmdet version checks raise these
        return False
    return True


def import_mmpose() -> None:
    """Import MMPose with placeholders for what is absent, then take the placeholders away."""
    importlib.import_module('mmengine.runner')  # it probes for these packages and must see the truth
    absent = [name for names in _OPTIONAL if not _importable(names[-1]) for name in names]
    previous = {name: sys.modules[name] for name in absent if name in sys.modules}
    sys.modules.update({name: _Placeholder(name) for name in absent})
    try:
        for part in _MMPOSE_PARTS:
            importlib.import_module(f'mmpose.{part}')
    finally:
        for name in absent:
            del sys.modules[name]
        sys.modules.update(previous)
