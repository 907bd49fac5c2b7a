"""Loops, hooks and optimisation for whole batches."""

from .checkpoints import SafeCheckpointHook
from .hooks import PoseComparisonHook, TrainingPhasesHook
from .optimization import MuonAdamW, WarmupCosineLR
from .test_loops import BatchedTestLoop, BatchedValLoop
from .train_loop import BatchedTrainLoop

__all__ = [
    'BatchedTestLoop',
    'BatchedTrainLoop',
    'BatchedValLoop',
    'MuonAdamW',
    'PoseComparisonHook',
    'SafeCheckpointHook',
    'TrainingPhasesHook',
    'WarmupCosineLR',
]
