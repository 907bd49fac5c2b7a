"""A torchvision built for another torch raises RuntimeError, where MMEngine expects ImportError."""

import sys


def hide_broken_torchvision() -> None:
    try:
        import torchvision  # noqa: F401
    except (RuntimeError, OSError, ImportError, AttributeError):
        for name in [name for name in sys.modules if name.partition('.')[0] == 'torchvision']:
            del sys.modules[name]
        sys.modules['torchvision'] = None  # type: ignore[assignment]
