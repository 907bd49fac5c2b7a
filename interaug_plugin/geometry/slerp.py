"""Interpolation and coordinates on the unit sphere."""

import math

import torch
from torch import Tensor

from .vectors import dot, length, pack, unit

_NEARLY_OPPOSITE = math.cos(math.radians(175))


def slerp(start: Tensor, end: Tensor, fraction: Tensor) -> Tensor:
    """Turn unit vectors (..., 3) from `start` to `end` at constant speed. `fraction` is (...,).

    Undefined for opposite vectors: see `nearly_opposite`.
    """
    # The floor makes this linear interpolation where the two coincide, in place of 0 / 0.
    angle = (2 * torch.atan2(length(start - end), length(start + end))).clamp_min(1e-4)
    start_weight, end_weight = (torch.sin(part * angle) / angle.sin() for part in (1 - fraction, fraction))
    return (start_weight[..., None] * start).addcmul(end_weight[..., None], end)


def nearly_opposite(start: Tensor, end: Tensor) -> Tensor:
    return dot(start, end) < _NEARLY_OPPOSITE


def swing(vector: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """Apply to `vector` the smallest rotation that takes the unit `start` to the unit `end`.

    Undefined where they are opposite.
    """
    halfway = unit(start + end)
    reflected = vector - 2 * dot(vector, halfway)[..., None] * halfway
    return reflected.addcmul(2 * dot(vector, start)[..., None], end)


def direction_to_spherical(direction: Tensor) -> tuple[Tensor, Tensor]:
    """The polar angle from +y, in [0, pi], and the azimuth from +z towards +x, in [-pi, pi]."""
    x, y, z = direction.unbind(-1)
    return y.clamp(-1, 1).acos(), torch.atan2(x, z)


def spherical_to_direction(polar: Tensor, azimuth: Tensor) -> Tensor:
    return pack([polar.sin() * azimuth.sin(), polar.cos(), polar.sin() * azimuth.cos()])
