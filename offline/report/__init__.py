"""Showing an evaluation: one HTML file that needs no network, the same figures as JSON, and tables in a terminal."""
