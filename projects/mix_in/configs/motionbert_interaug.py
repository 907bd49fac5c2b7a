# MotionBERT, whose 243 frames are all targets, with InterAug in its pipeline.
_base_ = ['mmpose::body_3d_keypoint/motionbert/h36m/motionbert_dstformer-243frm_8xb32-240e_h36m.py']
custom_imports = dict(imports=['interaug_plugin'])

interaug = dict(
    type='InterAug',
    ann_file='data/h36m/annotation_body3d/fps50/h36m_train.npz',
    camera_param_file='data/h36m/annotation_body3d/cameras.pkl',
)
train_dataloader = dict(dataset=dict(pipeline=[interaug, *_base_.train_pipeline]))
