"""The worker. A click goes from `feed` through `agents` to `interactions`, into the engine, and out by `outbox`."""
