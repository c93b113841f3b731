"""From files to the two clean tables: formats, columns, dates, numbers, and the account."""
