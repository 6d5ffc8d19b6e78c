"""The whole loop on embedded parts: `script` says what happens, `show` plays it, and `display` prints it."""
