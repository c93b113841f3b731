"""Who is coming back."""
