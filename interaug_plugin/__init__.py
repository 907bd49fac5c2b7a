"""Lift 2D human keypoints to 3D. Importing this mends MMPose and registers every component."""

from . import host  # noqa: F401

__version__ = '0.1.0'
