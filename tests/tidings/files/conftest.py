import json
import re
import shlex

import duckdb
import pytest

from tidings.errors import TidingsError
from tidings.files import read_events
from tidings.files.settings import FileSettings


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes text, bytes or a list of JSON records into a folder of its own."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path_factory.mktemp("files") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read(save):
    """`read({"clicks.csv": "..."}, limit=1)` saves the files and reads them."""
    return lambda files, **settings: read_events([save(*file) for file in files.items()], FileSettings(**settings))


@pytest.fixture(scope="session")
def parquet(tmp_path_factory):
    """The bytes of a Parquet file that holds a query's rows."""

    def export(query):
        path = tmp_path_factory.mktemp("parquet") / "rows.parquet"
        duckdb.sql(query).write_parquet(str(path))
        return path.read_bytes()

    return export


@pytest.fixture(scope="session")
def obey(read):
    """Reads files that must be refused, then again with the options that the message gives: the first or the other."""

    def follow(files, cause, *, other=False, **settings):
        with pytest.raises(TidingsError, match=cause) as caught:
            read(files, **settings)
        advice = re.split(r"; add |as in ", str(caught.value))[-1]
        words = shlex.split(re.split(r" or(?:, if that is not so,)? |, with a kind", advice)[-1 if other else 0])
        options = {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
        return list(read(files, **settings | options))

    return follow
