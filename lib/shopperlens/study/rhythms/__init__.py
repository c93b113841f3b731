"""Replicating Matsui et al.: what they did with their factors."""
