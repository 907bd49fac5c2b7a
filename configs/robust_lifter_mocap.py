# The shipped model: CMU and ACCAD motion capture, any layout, with a detector's mistakes.
#   interaug prepare CMU_FOLDER ACCAD_FOLDER -o data/mocap/cmu_accad.npz
_base_ = ['robust_lifter_h36m.py']

model = dict(codec=dict(any_layout=True))

held_out = '^Male2'  # one ACCAD actor
train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='PreparedDataset',
        ann_file='data/mocap/cmu_accad.npz',
        exclude=held_out,
        pipeline=[
            *_base_.new_motion,
            dict(type='RandomJointConvention'),
            dict(type='RandomMirror'),
            dict(type='RandomView'),
            dict(type='RandomLayout'),
            dict(type='DetectorNoise'),
            dict(type='HideIntrinsics'),
            dict(type='RandomClipEnds'),
        ],
    )
)
val_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='PreparedDataset',
        ann_file='data/mocap/cmu_accad.npz',
        include=held_out,
        pipeline=[dict(type='RandomView', unusual=0, toppled=0)],
    )
)
train_cfg = dict(max_iters=16_000, val_interval=20)
val_evaluator = dict(prefix='held-out')
