"""Torch's `weights_only` loader refuses MMEngine's own checkpoints. Allow their plain data, and no more."""

import pickle
from typing import Any

import numpy as np
import torch
from mmengine.logging import HistoryBuffer


def _history_statistic(owner: Any, name: str) -> Any:
    """Stands in for `getattr`, which would let a file reach any object."""
    if owner is not HistoryBuffer or name not in ('min', 'max', 'mean', 'current'):
        raise pickle.UnpicklingError(f'the checkpoint asks for the attribute {name!r}, which is not data')
    return getattr(HistoryBuffer, name)


def mend() -> None:
    builders = {'_reconstruct': np.empty(0).__reduce__()[0], 'scalar': np.float64(0).__reduce__()[0]}
    allowed: list[Any] = [HistoryBuffer, np.ndarray, np.dtype]
    allowed += [type(np.dtype(code)) for code in '?bBhiqlefdU']
    allowed += [(_history_statistic, f'{module}.getattr') for module in ('builtins', '__builtin__')]
    allowed += [
        (builder, f'numpy.{core}.multiarray.{name}')
        for name, builder in builders.items()
        for core in ('core', '_core')  # NumPy 1 and 2
    ]
    torch.serialization.add_safe_globals(allowed)
