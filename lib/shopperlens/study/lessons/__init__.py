"""Figures for the two notebooks that teach the methods."""
