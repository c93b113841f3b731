"""Models to beat. Any class in a file here can be named under `baselines` in `params.yaml`."""
