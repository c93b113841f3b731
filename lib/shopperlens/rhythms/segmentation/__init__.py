"""Segments of customers by their shares of each rhythm."""
