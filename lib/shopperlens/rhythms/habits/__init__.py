"""The recommended model of when customers shop, and the evidence for a habit."""
