# The paper's recipe at a size for two CPU cores.
_base_ = ['interaug_transformer_h36m.py']

model = dict(head=dict(embed_dims=128, num_blocks=3, feed_forward_ratio=2, dropout=0.0))
train_dataloader = dict(batch_size=256)
train_cfg = dict(max_iters=12_000)
optim_wrapper = dict(optimizer=dict(lr=2e-3))
auto_scale_lr = dict(base_batch_size=256)
