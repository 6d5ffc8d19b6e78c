"""The published models: which one serves, how it is swapped, why it was chosen, and when it is deleted."""
