# SimpleBaseline3D on our array-backed data set, whose own transforms run first, on whole batches.
_base_ = ['mmpose::body_3d_keypoint/image_pose_lift/h36m/image-pose-lift_tcn_8xb64-200e_h36m.py']
custom_imports = dict(imports=['interaug_plugin'])

ours = [dict(type='InterAug', fresh=True), dict(type='RandomBodyShape'), dict(type='RandomMirror')]
train_dataloader = dict(
    num_workers=0,
    persistent_workers=False,
    dataset=dict(
        _delete_=True,
        type='Human36mArrayDataset',
        ann_file='annotation_body3d/fps50/h36m_train.npz',
        pipeline=[*ours, *_base_.train_pipeline],
    ),
)
