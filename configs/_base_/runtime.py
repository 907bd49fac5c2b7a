custom_imports = dict(imports=['interaug_plugin'])
default_scope = 'mmpose'

train_cfg = dict(type='BatchedTrainLoop')
val_cfg = dict(type='BatchedValLoop')
test_cfg = dict(type='BatchedTestLoop')

default_hooks = dict(
    checkpoint=dict(type='SafeCheckpointHook', interval=1, max_keep_ckpts=2),
    logger=dict(type='LoggerHook', interval=200),
    visualization=dict(type='PoseComparisonHook'),
)
# The loop already averages the losses since the last log line.
log_processor = dict(window_size=1, custom_cfg=[dict(data_src='time', method_name='mean', window_size=100)])
randomness = dict(seed=0)
env_cfg = dict(dist_cfg=dict(backend='nccl'))  # a CPU uses gloo
