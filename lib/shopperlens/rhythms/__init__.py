"""When they shop: the weekly tensor, its rhythms, segments, their tests and their figures."""
