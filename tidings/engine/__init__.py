"""Events and state in, state changes and lists out: in batches, with no I/O and no wall clock.

`tidings.engine.engine` is the way in, and `tidings.engine.lookups` answers questions by id.
"""
