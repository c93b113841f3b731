"""Examining the recommended demographic model: its rivals, and its probabilities."""
