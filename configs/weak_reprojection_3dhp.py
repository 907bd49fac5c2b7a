# Model III: Model I, taken through the three phases again on MPI-INF-3DHP's training set.
_base_ = ['weak_reprojection_h36m.py']

load_from = 'work_dirs/weak_reprojection_h36m/epoch_200.pth'

train_dataloader = dict(dataset=dict(_delete_=True, type='MpiInf3dhpDataset', data_root='data/mpi_inf_3dhp'))
