import json

import pytest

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
