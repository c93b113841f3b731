"""From an export's rows to receipts: `export`, then `cleaning` by batch, then one `review`."""
