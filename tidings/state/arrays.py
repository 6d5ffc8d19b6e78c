"""Structured arrays as stored: their bytes, with the name, type and shape of each field."""

import functools
from typing import Any

import numpy as np

Schema = tuple[tuple[str, str, tuple[int, ...]], ...]


@functools.cache
def schema_of(dtype: np.dtype[Any]) -> Schema:
    return tuple((name, str(kind), tuple(*shape)) for name, kind, *shape in dtype.descr)


@functools.cache
def dtype_of(schema: Schema) -> np.dtype[Any]:
    return np.dtype(list(schema))
