"""Comparing demographic models: splits, tuning, scores, intervals and their figures."""
