# Chen, Sugimoto and Lai, ICASSP 2022. docs/paper-choices.md lists what the paper leaves open.
_base_ = ['_base_/runtime.py', '_base_/h36m_to_3dhp.py']

model = dict(
    type='BatchedPoseLifter',
    window=dict(seq_len=5),
    codec=dict(type='ImageWidthCodec'),
    backbone=dict(type='IdentityBackbone'),
    head=dict(
        type='TransformerLiftingHead',
        embed_dims=512,
        num_heads=2,
        num_blocks=6,
        dropout=0.1,
        context_weight=0.01,
        loss=dict(type='MPJPELoss'),
    ),
)

train_dataloader = dict(dataset=dict(pipeline=[dict(type='InterAug', ratio=1, fresh=False)]))
train_cfg = dict(max_epochs=40)
optim_wrapper = dict(optimizer=dict(type='AdamW', lr=8e-5, weight_decay=0.01, fused=True))
param_scheduler = [dict(type='WarmupCosineLR', warmup=0.05, by_epoch=False)]
auto_scale_lr = dict(base_batch_size=1024)
