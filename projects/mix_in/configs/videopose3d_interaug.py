# VideoPose3D on the stock data set, with InterAug in its pipeline, and tested on MPI-INF-3DHP.
_base_ = ['mmpose::body_3d_keypoint/video_pose_lift/h36m/video-pose-lift_tcn-27frm-supv_8xb128-160e_h36m.py']
custom_imports = dict(imports=['interaug_plugin'])

interaug = dict(
    type='InterAug',
    ann_file='data/h36m/annotation_body3d/fps50/h36m_train.npz',
    camera_param_file='data/h36m/annotation_body3d/cameras.pkl',
)
# RandomMirror takes the place of the stock flip, which mirrors pixels about x = 0.5.
train_dataloader = dict(dataset=dict(pipeline=[interaug, dict(type='RandomMirror'), *_base_.val_pipeline]))

test_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type='MpiInf3dhpDataset',
        test_mode=True,
        window=dict(seq_len=27),
        pipeline=[
            _base_.val_pipeline[0],
            dict(type='PackPoseInputs', meta_keys=('target_root', 'annotations')),
        ],
    )
)
test_evaluator = [dict(type='MpiInf3dhpMetric')]
