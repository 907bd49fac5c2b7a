# VideoPose3D under the stock PoseLifter, with the reprojection and symmetry losses around its own head.
_base_ = ['mmpose::body_3d_keypoint/video_pose_lift/h36m/video-pose-lift_tcn-27frm-supv_8xb128-160e_h36m.py']
custom_imports = dict(imports=['interaug_plugin'])

model = dict(
    head=dict(_delete_=True, type='ReprojectionHead', lifter=_base_.model.head, reprojector='geometric')
)

# A stock head never sees the 2D input, so it travels with each sample.
seen = ('keypoints', 'keypoints_visible', 'img_paths', 'target_img_path', 'camera_param')
pack = dict(type='PackPoseInputs', meta_keys=seen)
train_dataloader = dict(dataset=dict(pipeline=[dict(type='RandomMirror'), _base_.val_pipeline[0], pack]))
