"""The demo: the whole job on the simulator's synthetic data."""
