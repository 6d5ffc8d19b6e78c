"""From what an earlier release stored to this release's format. `runner` is the way in."""
