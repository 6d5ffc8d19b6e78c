"""Timings on real Kafka and Redis, beside the peers. `make bench` runs them; docs/performance.md has the method."""
