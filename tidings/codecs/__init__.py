"""Records to events, and lists to records."""
