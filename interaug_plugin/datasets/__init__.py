"""Array-backed data sets, and the transforms of their pipelines."""

from . import transforms
from .arrays import ArrayDataset
from .interaug import InterAug
from .mixed import MixedDataset
from .sources import (
    DemoDataset,
    Human36mArrayDataset,
    KeypointStillsDataset,
    MpiInf3dhpDataset,
    PreparedDataset,
)

__all__ = [
    'ArrayDataset',
    'DemoDataset',
    'Human36mArrayDataset',
    'InterAug',
    'KeypointStillsDataset',
    'MixedDataset',
    'MpiInf3dhpDataset',
    'PreparedDataset',
    'transforms',
]
