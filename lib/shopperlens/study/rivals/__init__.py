"""Rivals that need a package of their own, and so stay out of the default run."""
