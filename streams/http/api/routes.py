"""Every endpoint."""

from streams.http.api import events, health, lists, readers, rules
from streams.http.serving.endpoints import Endpoint

ENDPOINTS = [
    each
    for module in (lists, readers, events, rules, health)
    for each in vars(module).values()
    if isinstance(each, Endpoint)
]
