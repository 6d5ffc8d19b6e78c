"""What a server process keeps between requests."""
