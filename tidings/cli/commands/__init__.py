"""One module per command, each with a `command`. Heavy imports wait inside it, so that `--help` is quick."""
