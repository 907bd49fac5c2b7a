"""The tools as users start them, each in a process of its own."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import mmpose
import pytest
import torch

from tests.made_data import ROOT, runner_for, small_config

ENVIRONMENT = os.environ | {'OMP_NUM_THREADS': '1', 'CUDA_VISIBLE_DEVICES': ''}
RECORDING_HOOK = """
import torch
from mmengine.hooks import Hook
from mmpose.registry import HOOKS

@HOOKS.register_module()
class Record(Hook):
    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        seen = data_batch[0].points, runner.model.module.state_dict()
        torch.save(seen, f'{runner.work_dir}/rank{runner.rank}.pt')
"""


@pytest.fixture(autouse=True)
def in_made_data(made_data_root, monkeypatch):
    monkeypatch.chdir(made_data_root)


def run(*command, **environment):
    return subprocess.run(
        [sys.executable, *map(str, command)], env=ENVIRONMENT | environment, capture_output=True, text=True
    )


def saved(cfg, folder):
    cfg.dump(folder / 'config.py')
    return folder / 'config.py'


def test_the_unmodified_tools_of_mmpose_train_and_test_with_their_flags(tmp_path):
    tools, config = Path(mmpose.__file__).parent / '.mim/tools', saved(small_config(), tmp_path)
    done = run(
        tools / 'train.py',
        config,
        '--work-dir',
        tmp_path / 'run',
        '--amp',
        '--auto-scale-lr',
        '--no-validate',
    )
    assert done.returncode == 0, done.stderr
    assert 'Scaling the original LR by 0.015625' in done.stdout
    outputs = (
        '--work-dir',
        tmp_path / 'run',
        '--dump',
        tmp_path / 'dump.pkl',
        '--show-dir',
        tmp_path / 'pictures',
    )
    done = run(tools / 'test.py', config, tmp_path / 'run/epoch_1.pth', *outputs)
    assert done.returncode == 0, done.stderr
    assert 'Protocol: official' in done.stdout and '| action: Posing' in done.stdout
    assert (tmp_path / 'dump.pkl').exists()
    assert {path.name for path in (tmp_path / 'pictures').iterdir()} == {'3dhp_0000.png', 'h36m_0000.png'}


def test_missing_data_is_one_line(tmp_path):
    options = '--work-dir', tmp_path, '--cfg-options', 'train_dataloader.dataset.data_root=absent'
    done = run(ROOT / 'tools/train.py', 'interaug_transformer-small_h36m', *options)
    assert done.returncode == 1
    assert done.stderr.startswith('error: absent/annotation_body3d') and done.stderr.count('\n') == 1


def test_a_kill_while_saving_leaves_a_checkpoint_that_resumes_exactly(tmp_path):
    cfg = small_config(
        steps=12, options={'default_hooks.checkpoint': dict(by_epoch=False, interval=1, max_keep_ckpts=1)}
    )
    folder = tmp_path / 'killed'
    command = [sys.executable, ROOT / 'tools/train.py', saved(cfg, tmp_path), '--work-dir', folder]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            (folder / 'last_checkpoint').exists() and any(folder.glob('.iter*'))
        ):
            time.sleep(0.0005)
        process.kill()
    assert process.returncode < 0
    resumed, unbroken = (
        runner_for(cfg, folder, resume=True).train(),
        runner_for(cfg, tmp_path / 'whole').train(),
    )
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), atol=0, rtol=0)
    assert [path.name for path in folder.glob('*.pth')] == ['iter_12.pth']


def test_two_processes_train_on_different_samples_and_score_as_one(tmp_path):
    (tmp_path / 'record.py').write_text(RECORDING_HOOK)
    # 343 frames, so that the two processes get different numbers of frames and of batches.
    cfg = small_config(
        'weak_reprojection_h36m', options={'val_dataloader': dict(batch_size=171, dataset=dict(stride=7))}
    )
    recording = cfg.copy()
    recording.custom_imports = dict(imports=['interaug_plugin', 'record'])
    recording.custom_hooks = [*cfg.custom_hooks, dict(type='Record')]
    config, checkpoint = saved(recording, tmp_path), tmp_path / 'run/epoch_1.pth'
    for tool, *arguments in (['train.py', config], ['test.py', config, checkpoint]):
        with socket.create_server(('127.0.0.1', 0)) as server:
            address = '--master-addr=127.0.0.1', f'--master-port={server.getsockname()[1]}'
        torchrun = '-m', 'torch.distributed.run', '--nproc-per-node=2', *address, ROOT / 'tools' / tool
        done = run(
            *torchrun,
            *arguments,
            '--launcher=pytorch',
            '--work-dir',
            tmp_path / 'run',
            PYTHONPATH=str(tmp_path),
        )
        assert done.returncode == 0, done.stderr
    (first, weights), (second, other_weights) = (
        torch.load(tmp_path / f'run/rank{rank}.pt') for rank in (0, 1)
    )
    assert torch.cdist(first.flatten(1), second.flatten(1)).min() > 0.01
    assert torch.equal(
        weights['head.lifter.network.out.weight'], other_weights['head.lifter.network.out.weight']
    )
    together = json.loads((tmp_path / 'run/results.json').read_text())
    assert together['reports']['h36m']['rows']['all']['frames'] == 343
    alone = runner_for(cfg, tmp_path / 'alone', load_from=str(checkpoint)).test()
    assert together['metrics'] == pytest.approx(alone, rel=1e-5)
