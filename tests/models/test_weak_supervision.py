from dataclasses import replace

import numpy as np
import pytest
import torch

from interaug_plugin.geometry.keypoints import reproject
from interaug_plugin.models import BatchedPoseLifter, BoneSymmetryLoss, ReprojectionLoss
from tests.made_data import windows

MARTINEZ = dict(type='MartinezLiftingHead', width=16, dropout=0, batch_norm=False)
TCN = dict(type='TCN', stem_channels=8, num_blocks=1, kernel_sizes=(5, 1), dropout=0)


def lifter(backbone=None, frames=1, **head):
    torch.manual_seed(0)
    head = dict(type='ReprojectionHead', lifter=MARTINEZ, reprojector=dict(width=16, dropout=0)) | head
    model = BatchedPoseLifter(dict(type='StandardizedCodec'), head, backbone, window=dict(seq_len=frames))
    model.codec.fit(windows)
    return model


def gradients(model, batch, name=None):
    losses = model.loss(batch)
    loss = losses[name] if name else sum(losses.values())
    found = torch.autograd.grad(
        loss, [p for p in model.parameters() if p.requires_grad], materialize_grads=True
    )
    return torch.cat([gradient.flatten() for gradient in found])


def test_symmetry_is_the_mean_square_over_six_pairs():
    pose = windows(4).points[:, 0]
    pairs = [((11, 12), (14, 15)), ((12, 13), (15, 16)), ((4, 5), (1, 2)), ((5, 6), (2, 3))]
    pairs += [((8, 11), (8, 14)), ((0, 4), (0, 1))]
    pose = pose + 0.05 * torch.randn(pose.shape, generator=torch.Generator().manual_seed(0))
    lengths = np.array([[np.linalg.norm(pose[:, a] - pose[:, b], axis=1) for a, b in pair] for pair in pairs])
    expected = 2 * np.mean((lengths[:, 0] - lengths[:, 1]) ** 2)
    loss = BoneSymmetryLoss(loss_weight=2)
    assert float(loss(pose)) == pytest.approx(expected, rel=1e-4)
    assert float(loss((pose - pose[:, :1])[:, 1:])) == pytest.approx(expected, rel=1e-4)


def test_reprojection_loss_worked_by_hand_and_without_gradient_for_a_masked_joint():
    output = torch.tensor([[[3.0, 4], [1, 0], [50, 50]]], requires_grad=True)
    loss = ReprojectionLoss()(output, torch.zeros(1, 3, 2), torch.tensor([[1.0, 1, 0]]))
    assert loss.item() == 0.5 * 26 / 4
    assert torch.autograd.grad(loss, output)[0][0].tolist() == [[0.75, 1], [0.25, 0], [0, 0]]


def test_the_terms_of_equation_4():
    model, batch = lifter().eval(), windows(8, seq_len=1)
    codec, points = model.codec, batch.points[:, 0]
    inputs = codec.encode_batch(batch).inputs
    output = model.head([inputs])
    label = ((points - points[:, :1])[:, 1:] - codec.mean_3d) / codec.std_3d
    expected = {
        'loss_pose3d': 0.5 * (output - label).square().mean(),
        'loss_reprojection': 0.5 * (model.head.reprojector(output) - inputs[..., 0]).square().mean(),
        'loss_symmetry': BoneSymmetryLoss()(output * codec.std_3d + codec.mean_3d),
    }
    torch.testing.assert_close(model.loss(batch), expected)


@pytest.mark.parametrize(
    'options',
    [
        {},
        dict(reprojector='geometric'),
        dict(frames=5, lifter=dict(type='TransformerLiftingHead', embed_dims=8, num_blocks=1)),
        dict(frames=5, backbone=TCN, lifter=dict(type='TemporalRegressionHead', loss=dict(type='MPJPELoss'))),
    ],
)
def test_a_2d_only_sample_teaches_only_through_the_weak_losses(options):
    model = lifter(**options).eval()
    batch = windows(8, seq_len=model.window.seq_len)
    assert gradients(model, batch, 'loss_pose3d').any()
    unlabelled = batch.without_3d(batch.skeleton)
    assert not gradients(model, unlabelled, 'loss_pose3d').any()
    for name in ('loss_reprojection', 'loss_symmetry'):
        assert gradients(model, unlabelled, name).abs().max() > 0


@pytest.mark.parametrize('reprojector', [dict(width=16, dropout=0), 'geometric'])
def test_a_masked_joint_gives_no_gradient_at_all(reprojector):
    model, batch = lifter(reprojector=reprojector), windows(8, seq_len=1)
    batch.scores[..., 13] = 0
    batch = batch.without_3d(batch.skeleton)
    moved = replace(batch, keypoints=batch.keypoints + 300 * (batch.scores == 0)[..., None])
    assert torch.equal(gradients(model, batch), gradients(model, moved))
    if reprojector != 'geometric':
        sum(model.loss(batch).values()).backward()
        assert model.head.reprojector.out.bias.grad.view(17, 2).any(1).tolist() == [
            j != 13 for j in range(17)
        ]


@pytest.mark.parametrize(
    ('phase', 'frozen', 'learning'),
    [
        ('lifter', False, {'lifter'}),
        ('reprojector', True, {'reprojector'}),
        ('joint', False, {'lifter', 'reprojector'}),
        ('joint', True, {'lifter'}),
    ],
)
def test_each_phase_trains_its_own_networks(phase, frozen, learning):
    model = lifter(freeze_reprojector=frozen)
    model.head.phase = phase
    sum(model.loss(windows(8, seq_len=1)).values()).backward()
    assert {name.split('.')[0] for name, p in model.head.named_parameters() if p.grad is not None} == learning


def test_the_true_pose_reprojects_onto_its_keypoints():
    batch = windows(seq_len=1)
    points, keypoints = batch.points[:, 0], batch.keypoints[:, 0]
    found = reproject(points - points[:, :1], keypoints, batch.scores[:, 0], batch.cameras)
    torch.testing.assert_close(found, keypoints, atol=0.02, rtol=0)
