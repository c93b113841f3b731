"""From cells to text, dates and numbers."""
