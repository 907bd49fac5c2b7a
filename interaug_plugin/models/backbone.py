"""MMPose's lifters must have a backbone, even when the head is the whole network."""

from typing import Any

from mmengine.model import BaseModule
from mmpose.registry import MODELS
from torch import Tensor


@MODELS.register_module()
class IdentityBackbone(BaseModule):
    def __init__(self, causal: bool = False, init_cfg: Any = None) -> None:
        super().__init__(init_cfg)
        self.causal = causal

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        return (inputs,)
