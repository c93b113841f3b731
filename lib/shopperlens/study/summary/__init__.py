"""The study as a short paper, from its stored results."""
