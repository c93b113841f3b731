"""When they shop: the weekly tensor, its factors, its rank, segments and their tests."""
