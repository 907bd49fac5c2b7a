"""The residual network of Martinez, Hossain, Romero and Little (2017)."""

from mmpose.registry import MODELS
from torch import Tensor, nn

from .base import Config, Float32Linear, LiftingHead, Network


class MartinezNetwork(Network):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        width: int = 1024,
        num_blocks: int = 2,
        dropout: float = 0.5,
        batch_norm: bool = True,
    ) -> None:
        super().__init__()

        def layer(linear: nn.Linear) -> nn.Module:
            norm = nn.BatchNorm1d(width) if batch_norm else nn.Identity()
            return nn.Sequential(linear, norm, nn.ReLU(), nn.Dropout(dropout))

        self.embed = layer(Float32Linear(in_features, width))
        self.blocks = nn.ModuleList(
            nn.Sequential(*(layer(nn.Linear(width, width)) for _ in range(2))) for _ in range(num_blocks)
        )
        self.out = Float32Linear(width, out_features)

    def forward(self, inputs: Tensor) -> Tensor:
        features = self.embed(inputs.flatten(1))
        for block in self.blocks:
            features = features + block(features)
        return self.out(features)


@MODELS.register_module()
class MartinezLiftingHead(LiftingHead):
    """Takes all `seq_len` frames as one vector."""

    def __init__(
        self,
        in_channels: int,
        num_joints: int,
        seq_len: int = 1,
        width: int = 1024,
        num_blocks: int = 2,
        dropout: float = 0.5,
        batch_norm: bool = True,
        joint_channels: int = 3,
        loss: Config | None = None,
        decoder: Config | None = None,
    ) -> None:
        sizes = in_channels * seq_len, num_joints * joint_channels
        network = MartinezNetwork(*sizes, width, num_blocks, dropout, batch_norm)
        super().__init__(network, num_joints, loss or {'type': 'MSELoss'}, decoder)
