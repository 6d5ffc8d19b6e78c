"""The use of prometheus_client's undocumented `values`. Check it before raising the bound in pyproject.toml."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

from prometheus_client import values
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from tidings.errors import TidingsError


@contextlib.contextmanager
def multiprocess_mode() -> Iterator[Collector]:
    """Processes that are forked inside it keep their metrics in files, which the collector sums."""
    try:
        temporary = tempfile.TemporaryDirectory(prefix="tidings-metrics-")
    except OSError as error:
        raise TidingsError(f"--processes needs a folder for its metrics ({error}); set TMPDIR") from None
    with temporary as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        values.ValueClass = values.get_value_class()  # the library reads the variable only when it is imported
        yield MultiProcessCollector(None, folder)
