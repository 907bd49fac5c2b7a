"""Lift 2D human keypoints to 3D. Importing this mends MMPose and registers every component."""

from . import host  # isort: skip  # before anything imports MMPose
from . import codecs, datasets, engine, evaluation, models
from .apis.lifter import Lifter
from .apis.streaming import PoseStream

__version__ = '0.1.0'
__all__ = ['Lifter', 'PoseStream', 'codecs', 'datasets', 'engine', 'evaluation', 'host', 'models']
