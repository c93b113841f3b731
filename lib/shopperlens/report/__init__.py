"""Where the two halves meet: fit both, score every customer, and write the report."""
