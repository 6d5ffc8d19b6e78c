"""Retraining from the topics. `trainer` keeps the schedule, and runs each `attempt` in a process of its own."""
