"""MMEngine's distributed start-up and model wrapper both assume a GPU."""

from typing import Any

import torch.distributed
from mmengine.device import get_device
from mmengine.model import MMDistributedDataParallel
from mmengine.runner import runner


class CpuDistributedDataParallel(MMDistributedDataParallel):
    def __init__(self, device_ids: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)


def _start_gloo(_launcher: str, **_gpu_options: Any) -> None:
    torch.distributed.init_process_group('gloo')


def mend() -> None:
    if get_device() == 'cpu':
        runner.init_dist = _start_gloo
        runner.MMDistributedDataParallel = CpuDistributedDataParallel
