# Model II: Model I, trained on with half of each batch from MPII, which has no 3D.
_base_ = ['weak_reprojection_h36m.py']

load_from = 'work_dirs/weak_reprojection_h36m/epoch_200.pth'
custom_hooks = []

train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='MixedDataset',
        labelled=_base_.train_dataloader.dataset,
        unlabelled=dict(
            type='KeypointStillsDataset',
            ann_file='data/mpii/annotations/mpii_train.json',
            pipeline=[dict(type='RandomRotateScale', degrees=30, scale=0.25)],
        ),
    )
)
test_evaluator = dict(pelvis_shift=0.2)
