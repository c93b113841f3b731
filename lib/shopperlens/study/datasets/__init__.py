"""The study's data sets: from an entry of `params.yaml` to the two clean tables."""
