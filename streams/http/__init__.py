"""The HTTP API and the console. `api` has the endpoints, `state` what they share, and `serving` the way to them."""
