"""Tidings, a streaming news recommender: events, models, the engine, stores, file readers and the client."""
