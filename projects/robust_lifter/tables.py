# For tools/run_table.py.
_limb_joints = [
    f'{side}_{part}'
    for side in ('left', 'right')
    for part in ('shoulder', 'elbow', 'wrist', 'hip', 'knee', 'ankle')
]
_on_limbs = {'test_evaluator.joints': _limb_joints}
_coco_limbs = dict(type='RandomLayout', layouts={'coco': 1}, faceless=1)
_noise = dict(
    type='DetectorNoise', prob=1, jitter=(0.02, 0.02), hidden=(0.1, 0.1), steady=(0, 0),
    outliers=0, swaps=0, lost_joints=0, half_body=0, confidences=0,
)  # fmt: skip


def _seen_as(*steps, **more):
    """Both the cross set and the held-out actor, changed by `steps`."""
    view = dict(type='RandomView', unusual=0, toppled=0)
    pipelines = {
        'test_dataloader.dataset.pipeline': list(steps),
        'val_dataloader.dataset.pipeline': [view, *steps],
    }
    return dict(test_options=pipelines | more)


def _trained_with(*names, **more):
    steps = dict(InterAug=dict(ratio=0.5, fresh=True, steps=50, keyframes=6, ease=True))
    pipeline = [dict(type=name, **steps.get(name, {})) for name in names]
    return dict(options={'train_dataloader.dataset.pipeline': pipeline, **more})


_five_frames = {'model.window': dict(_delete_=True, seq_len=5)}
_plain = {**_five_frames, 'model.codec.refine': False}
_views = ('RandomMirror', 'RandomView')
_poses = ('LimbCrossover', 'RandomBoneTurn', 'RandomBodyShape', *_views)

_scores = {'MPJPE': '3dhp/MPJPE', 'PCK': '3dhp/PCK', 'AUC': '3dhp/AUC'}
_shipped = dict(
    config='../../configs/robust_lifter_mocap.py',
    checkpoint='../../interaug_plugin/assets/robust_lifter_mocap.safetensors',
    seeds=[0],
    options={'val_dataloader.dataset.stride': 5},
)

tables = dict(
    shipped=dict(
        **_shipped,
        columns={**_scores, 'Held-out MPJPE': 'held-out/MPJPE'},
        rows={
            'True 2D, intrinsics known': _seen_as(),
            'Image size only': _seen_as(dict(type='HideIntrinsics', prob=1)),
            'Single frames': _seen_as(dict(type='RandomClipEnds', prob=1, still=1)),
            'Noise of 2% of height, 10% hidden': _seen_as(_noise),
            "COCO's 12 limb joints alone": _seen_as(_coco_limbs),
        },
    ),
    limbs=dict(
        **_shipped,
        columns=_scores,
        rows={
            'From all joints': _seen_as(**_on_limbs),
            "From COCO's 12 limb joints": _seen_as(_coco_limbs, **_on_limbs),
        },
    ),
    # Each row adds to the last. All train a smaller network for the same, short, number of steps.
    ablation=dict(
        config='../../configs/robust_lifter_h36m.py',
        options={
            'model.head': dict(width=256, hidden=256, num_blocks=4),
            'train_dataloader.batch_size': 1024,
            'train_cfg.max_iters': 1000,
            'val_dataloader.dataset.stride': 5,
        },
        columns={'MPJPE': '3dhp/MPJPE', 'PCK': '3dhp/PCK', 'Validation N-MPJPE': 'h36m/N-MPJPE'},
        rows={
            'Image-width input, 5 frames': _trained_with(
                **_five_frames, **{'model.codec.type': 'ImageWidthCodec', 'model.flip_test': False}
            ),
            '+ rays, one body size': _trained_with(**_plain, **{'model.flip_test': False}),
            '+ random views, flips': _trained_with(*_views, **_plain),
            '+ body shapes': _trained_with('RandomBodyShape', *_views, **_plain),
            '+ limb crossover, bone turns': _trained_with(*_poses, **_plain),
            '+ fresh InterAug': _trained_with('InterAug', *_poses, **_plain),
            '+ back onto the rays': _trained_with('InterAug', *_poses, **_five_frames),
            '+ a second of context, playback speed': dict(),
        },
    ),
)
