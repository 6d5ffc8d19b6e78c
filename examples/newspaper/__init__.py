"""The Harbour Post: a small news site whose pages Tidings fills."""
