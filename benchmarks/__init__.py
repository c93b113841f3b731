"""Timings beside the peers, on real and generated data: `python run.py bench`."""
