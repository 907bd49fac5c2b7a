# VideoPose3D's data and codec, with the InterAug paper's Transformer in place of its network.
_base_ = ['mmpose::body_3d_keypoint/video_pose_lift/h36m/video-pose-lift_tcn-27frm-supv_8xb128-160e_h36m.py']
custom_imports = dict(imports=['interaug_plugin'])

model = dict(
    backbone=dict(_delete_=True, type='IdentityBackbone'),
    head=dict(type='TransformerLiftingHead', in_channels=2 * 17, decoder=_base_.codec),
)
optim_wrapper = dict(optimizer=dict(type='AdamW', lr=8e-5))
train_dataloader = dict(dataset=dict(seq_len=5, pipeline=[dict(type='RandomMirror'), *_base_.val_pipeline]))
val_dataloader = test_dataloader = dict(dataset=dict(seq_len=5))
