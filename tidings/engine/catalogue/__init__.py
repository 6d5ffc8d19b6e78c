"""The articles that can be recommended, with their counters, as arrays that kernels can read."""
