import os
from pathlib import Path

import pytest
import torch

torch.set_num_threads(1)


@pytest.fixture(scope='session')
def real_data():
    """The folder of real recordings that docs/development.md describes."""
    if 'INTERAUG_TEST_DATA' not in os.environ:
        pytest.skip('INTERAUG_TEST_DATA is not set')
    return Path(os.environ['INTERAUG_TEST_DATA']).resolve()
