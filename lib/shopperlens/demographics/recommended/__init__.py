"""`DemographicModel`. Counts go through `scorer`, `ridge` and `blend`, and then `head`."""
