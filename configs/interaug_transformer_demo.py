# What `make demo` trains. It makes its own data, so its scores say nothing about real footage.
_base_ = ['interaug_transformer-small_h36m.py']

train_dataloader = dict(dataset=dict(_delete_=True, type='DemoDataset', poses=60_000, seed=0))
val_dataloader = test_dataloader = dict(
    batch_size=4096, dataset=dict(_delete_=True, type='DemoDataset', poses=2000, seed=1)
)
val_evaluator = test_evaluator = dict(_delete_=True, type='Human36mMetric', prefix='demo')
train_cfg = dict(max_iters=1500, val_interval=2)
