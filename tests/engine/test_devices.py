"""Without a GPU, the meta device shows any tensor that strays from its device, and any wait for a value."""

import math

import pytest
import torch
from mmpose.registry import DATASETS, MODELS, OPTIMIZERS
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from interaug_plugin.engine.device import model_of
from interaug_plugin.models.heads.base import Network
from tests.made_data import runner_for, small_config

CONFIGS = ['interaug_transformer_h36m', 'weak_reprojection_h36m-mpii', 'robust_lifter_mocap']
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason='needs a CUDA device')

pytestmark = pytest.mark.usefixtures('made_data')


class NoMixedDevices(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [
            value for value in tree_leaves((args, kwargs)) if isinstance(value, torch.Tensor) and value.ndim
        ]
        assert len({tensor.device for tensor in tensors}) <= 1, function
        return function(*args, **kwargs or {})


def training_step_on(name, device):
    cfg, device = small_config(name), torch.device(device)
    model, dataset = MODELS.build(cfg.model).to(device), DATASETS.build(cfg.train_dataloader.dataset)
    dataset.prepare_for(model.window, device)

    def step():
        (batch,) = dataset.__getitems__(torch.randint(len(dataset), (32,)).tolist())
        assert batch.keypoints.device.type == device.type
        sum(model.loss(batch).values()).backward()

    step()  # generates, and fills the caches of constants
    return (
        model,
        OPTIMIZERS.build({**cfg.optim_wrapper.optimizer, 'params': model.parameters()})
        if device.type == 'cuda'
        else None,
        step,
    )


@pytest.mark.parametrize('name', CONFIGS)
def test_no_tensor_strays_from_its_device(name):
    model, _, step = training_step_on(name, 'meta')
    with NoMixedDevices():
        step()
    assert all(weights.grad.is_meta for weights in model.parameters())


@pytest.mark.parametrize('name', CONFIGS)
def test_each_network_compiles_to_one_graph(name):
    model, _, step = training_step_on(name, 'cpu')
    model.zero_grad()
    model.bfloat16 = True
    torch.compiler.reset()
    for module in model.modules():
        if isinstance(module, Network):
            module.compile(backend='eager', fullgraph=True)
    step()
    assert all(weights.grad.isfinite().all() for weights in model.parameters())


@needs_cuda
@pytest.mark.parametrize('name', CONFIGS)
def test_a_cuda_step_never_waits_for_the_gpu(name):
    model, optimizer, step = training_step_on(name, 'cuda:0')
    optimizer.step()
    torch.cuda.set_sync_debug_mode('error')
    try:
        step()
        optimizer.step()
    finally:
        torch.cuda.set_sync_debug_mode('default')
    assert all(weights.isfinite().all() for weights in model.parameters())


@needs_cuda
@pytest.mark.parametrize('name', CONFIGS)
def test_cuda_trains_with_its_defaults_and_predicts_as_the_cpu_does(name, tmp_path):
    runner = runner_for(small_config(name, steps=12), tmp_path)
    runner.train()
    assert math.isfinite(runner.test()['3dhp/MPJPE'])
    model, batch = model_of(runner).eval(), runner.test_dataloader.dataset.batch(torch.arange(20))
    with torch.no_grad(), torch.compiler.set_stance('force_eager'):
        on_gpu = model.lift(batch).cpu()
        torch.testing.assert_close(model.cpu().lift(batch.to(torch.device('cpu'))), on_gpu, atol=1e-3, rtol=0)
