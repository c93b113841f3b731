"""Newer models than the paper's. Any class here can be named under `contenders`."""
