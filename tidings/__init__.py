"""Tidings, a streaming news recommender: events, models, the engine, stores, file readers and the client."""

import os

# These libraries report to their makers unless told otherwise, and read the switch only once, when they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="0")
