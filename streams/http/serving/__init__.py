"""From a request to its endpoint and back: access, parsing, errors, metrics and the OpenAPI document."""
