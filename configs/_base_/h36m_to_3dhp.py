# Train on Human3.6M, validate on its test subjects, and test on MPI-INF-3DHP.
train_dataloader = dict(
    batch_size=1024,
    drop_last=True,
    sampler=dict(type='DefaultSampler', shuffle=True),
    dataset=dict(
        type='Human36mArrayDataset',
        data_root='data/h36m',
        ann_file='annotation_body3d/fps50/h36m_train.npz',
        pipeline=[],
    ),
)
val_dataloader = dict(
    batch_size=1024,
    sampler=dict(type='DefaultSampler', shuffle=False, round_up=False),
    dataset=dict(
        type='Human36mArrayDataset',
        data_root='data/h36m',
        ann_file='annotation_body3d/fps50/h36m_test.npz',
        pipeline=[],
    ),
)
test_dataloader = dict(
    batch_size=1024,
    sampler=dict(type='DefaultSampler', shuffle=False, round_up=False),
    dataset=dict(type='MpiInf3dhpDataset', data_root='data/mpi_inf_3dhp', test_mode=True, pipeline=[]),
)
val_evaluator = dict(type='Human36mMetric')
test_evaluator = dict(type='MpiInf3dhpMetric', protocol='official')
