"""The page: what each section says, what it may not show, and its layout."""
