"""The state that all running processes share, and how each of them follows and changes it."""
