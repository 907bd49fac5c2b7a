"""What tools/benchmark.py times. Each function yields comparisons made within one run."""
