"""One table of every model on frozen splits, and a way for others to enter it."""
