"""Moving records between two versions of a structured array, by the names of their fields."""

from tidings.engine.jit.kernel import Array


def copy_by_name(source: Array, target: Array) -> None:
    """Fields that the source lacks keep their values in the target. NumPy's own assignment goes by position."""
    for name in set(source.dtype.names or ()).intersection(target.dtype.names or ()):
        target[name] = source[name]
