"""The running service: Faust agents, replay, local services, HTTP."""
