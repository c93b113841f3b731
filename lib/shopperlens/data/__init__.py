"""From files and data sets to two clean tables, and from those to counts."""
