"""A morning letter for each subscriber, from one run of `tidings batch`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode


def letters(readers: Path) -> Iterator[str]:
    """Raises `CalledProcessError` if Tidings cannot make the lists, so that nobody is sent half a run."""
    batch = ["batch", "--placement", "newsletter", "--readers", str(readers), "--details"]
    lists = subprocess.run([sys.executable, "-m", "tidings", *batch], stdout=subprocess.PIPE, check=True).stdout
    for ranked in map(json.loads, lists.splitlines()):
        query = urlencode({"from": ranked["request_id"]})
        articles = [item["article"] for item in ranked["items"] if "url" in item["article"]]
        if links := [f"{article['title']}\n{article['url']}?{query}\n" for article in articles]:
            yield "\n".join([f"To: {ranked['user_id']}\nSubject: Your morning Harbour Post\n", *links])
