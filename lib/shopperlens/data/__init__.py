"""The two clean tables, receipts and demographics, and the ways to get them."""
