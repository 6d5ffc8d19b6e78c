"""Checks of a deployment, which change nothing in it. `tidings.doctor.examination` is the way in."""
