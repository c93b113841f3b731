"""Non-negative PARAFAC of the weekly tensor, and the choice of its rank."""
