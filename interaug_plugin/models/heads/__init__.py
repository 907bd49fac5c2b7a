"""Heads. Each works under `BatchedPoseLifter` and under the stock `PoseLifter`."""
