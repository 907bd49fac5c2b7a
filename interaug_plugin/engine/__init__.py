"""Loops, hooks and optimisation for whole batches."""

from .checkpoints import SafeCheckpointHook
from .hooks import PoseComparisonHook, TrainingPhasesHook
from .optimization import Muon, WarmupCosineLR
from .test_loops import BatchedTestLoop, BatchedValLoop
from .train_loop import BatchedTrainLoop

__all__ = [
    'BatchedTestLoop',
    'BatchedTrainLoop',
    'BatchedValLoop',
    'Muon',
    'PoseComparisonHook',
    'SafeCheckpointHook',
    'TrainingPhasesHook',
    'WarmupCosineLR',
]
