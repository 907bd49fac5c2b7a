import os
from pathlib import Path

import pytest
import torch

import interaug_plugin  # noqa: F401  # parts of MMPose import only once it is mended

torch.set_num_threads(1)


@pytest.fixture(scope='session')
def real_data():
    """The folder of real recordings that docs/development.md describes."""
    if 'INTERAUG_TEST_DATA' not in os.environ:
        pytest.skip('INTERAUG_TEST_DATA is not set')
    return Path(os.environ['INTERAUG_TEST_DATA']).resolve()


@pytest.fixture(scope='session')
def made_data_root(tmp_path_factory):
    from .made_data import write_all

    root = tmp_path_factory.mktemp('made')
    write_all(root / 'data')
    return root


@pytest.fixture
def made_data(made_data_root, monkeypatch):
    """Works in a folder whose `data/` has small stand-ins at the paths that the configs expect."""
    from mmengine.config import Config
    from mmengine.registry import init_default_scope
    from mmengine.runner import runner

    # Two logs that take most of a short run's time. Tests that start the real tools still have them.
    monkeypatch.setattr(runner, 'collect_env', dict)
    monkeypatch.setattr(Config, 'pretty_text', '')
    monkeypatch.chdir(made_data_root)
    init_default_scope('mmpose')
    return made_data_root / 'data'
