"""Importing MMPose warns of things that no user can act on, which would bury a command's own message."""

import warnings


def silence_import_warnings() -> None:
    warnings.filterwarnings('ignore', 'Fail to import ``MultiScaleDeformableAttention``', module='mmcv')
    warnings.filterwarnings('ignore', 'pkg_resources is deprecated', module='mmengine')
