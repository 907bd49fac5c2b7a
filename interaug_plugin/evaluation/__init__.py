"""Protocols and metrics."""

from .metrics import Human36mMetric, MpiInf3dhpMetric, PoseMetric, ReprojectionMetric

__all__ = ['Human36mMetric', 'MpiInf3dhpMetric', 'PoseMetric', 'ReprojectionMetric']
