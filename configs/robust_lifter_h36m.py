# The best recipe for the benchmark: Human3.6M's motion, true 2D, any camera and body.
_base_ = ['_base_/runtime.py', '_base_/h36m_to_3dhp.py']

model = dict(
    type='BatchedPoseLifter',
    window=dict(seq_len=9, seq_step=3, spread=1.5, fps=50),
    codec=dict(type='RayCodec'),
    backbone=dict(type='IdentityBackbone'),
    head=dict(type='GatedMlpLiftingHead', width=256, hidden=256, num_blocks=4),
    flip_test=True,
)

train_dataloader = dict(
    dataset=dict(
        pipeline=[
            dict(type='InterAug', ratio=0.25, fresh=True, steps=50, keyframes=6, ease=True),
            dict(type='RandomPlayback'),
            dict(type='ArmCrossover'),
            dict(type='RandomBoneTurn'),
            dict(type='RandomBodyShape'),
            dict(type='RandomMirror'),
            dict(type='RandomView'),
        ]
    )
)
train_cfg = dict(max_iters=1500, val_interval=100)
optim_wrapper = dict(optimizer=dict(type='MuonAdamW', lr=8e-3, weight_decay=0.02))
param_scheduler = [dict(type='WarmupCosineLR', warmup=0.03, by_epoch=False)]
auto_scale_lr = dict(base_batch_size=1024)
