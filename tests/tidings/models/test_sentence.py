import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import try_to_load_from_cache

from offline.settings import ENGLISH_MODEL
from tidings.errors import TidingsError
from tidings.models.encoders import sentence
from tidings.models.encoders.cache import VectorCache
from tidings.models.encoders.sentence import SentenceEncoder

TEXTS = ["Rates rise", "The central bank has raised interest rates again, by half a point", "Rates rise"]


@pytest.fixture
def folder(tmp_path):
    """A copy of the default network."""
    SentenceEncoder.open(ENGLISH_MODEL, 32)
    snapshot = Path(try_to_load_from_cache(ENGLISH_MODEL, "tokenizer.json")).parent
    return shutil.copytree(snapshot, tmp_path / "network")


@pytest.fixture
def restart(monkeypatch, tmp_path):
    """`restart(name)` forgets loaded networks, as a new process would, and uses the cache of that name."""

    def forget(cache="cache"):
        monkeypatch.setattr(sentence, "default_path", lambda: tmp_path / cache)
        sentence._network.cache_clear()
        sentence._load.cache_clear()

    yield forget
    forget()


def test_no_text_is_embedded_twice_and_the_cache_changes_nothing(restart, monkeypatch):
    restart()
    encoder = SentenceEncoder.open(ENGLISH_MODEL, 32)
    together = encoder.encode(TEXTS)

    restart("another")
    assert [encoder.encode([text]).tobytes() for text in TEXTS] == [row.tobytes() for row in together]

    restart()
    encoder.encode([])
    runs, run = [], sentence._Transformer._run
    monkeypatch.setattr(sentence._Transformer, "_run", lambda network, ids: runs.append(ids) or run(network, ids))
    assert encoder.encode([*TEXTS, "News", "News"])[:3].tobytes() == together.tobytes()
    assert len(runs) == 1


def test_a_folder_serves_as_the_hub_does_until_it_is_changed(folder, restart):
    restart()
    encoder = SentenceEncoder.open(str(folder), 32)
    assert encoder.encode(TEXTS).tobytes() == SentenceEncoder.open(ENGLISH_MODEL, 32).encode(TEXTS).tobytes()

    for change, message in [
        (lambda path: path.write_bytes(path.read_bytes() + b" "), "not the one this model was trained with"),
        (lambda path: path.write_bytes(b"{"), "cannot run the sentence model"),
        (Path.unlink, "has no sentence model"),
    ]:
        change(folder / "tokenizer.json")
        restart()
        with pytest.raises(TidingsError, match=message):
            encoder.encode(TEXTS)


def test_a_failed_download_names_the_option_that_needs_none(tmp_path):
    (tmp_path / "news.csv").write_text("article_id,title\n" + "".join(f"{n},story {n}{n} told\n" for n in range(9)))
    command = [sys.executable, "-m", "tidings", "train", "news.csv", "--out", "model", "--encoder"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    for encoder, status in ("sentence", 1), ("auto", 0):
        done = subprocess.run([*command, encoder], cwd=tmp_path, env=offline, capture_output=True, text=True)
        (line,) = [line for line in done.stderr.splitlines() if "cannot download" in line]
        assert "--encoder ngrams" in line
        assert (done.returncode, "ngrams encoder" in done.stdout) == (status, status == 0)


class Mirror(SimpleHTTPRequestHandler):
    """Serves a folder as a hub's mirror does: a missing file is a 404 without the hub's error code."""

    def end_headers(self):
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", Path(self.path).name)
        super().end_headers()


def test_a_mirror_is_searched_for_each_name_of_the_weights(folder, restart, tmp_path, monkeypatch):
    restart()
    served = shutil.copytree(folder, tmp_path / "mirror/desk/encoder/resolve/main")
    weights = (served / "onnx/model_quantized.onnx").rename(tmp_path / "weights")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=tmp_path / "mirror")) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        where = {"endpoint": f"http://127.0.0.1:{mirror.server_port}", "cache_dir": tmp_path / "hub", "token": False}
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", partial(huggingface_hub.hf_hub_download, **where))
        with pytest.raises(TidingsError, match=r"no model desk/encoder with .* ONNX weights"):
            SentenceEncoder.open("desk/encoder", 32)
        weights.rename(served / "onnx/model.onnx")
        assert SentenceEncoder.open("desk/encoder", 32).digest == SentenceEncoder.open(str(folder), 32).digest
        mirror.shutdown()


def test_the_cache_drops_its_oldest_vectors(tmp_path):
    cache, keys = VectorCache(tmp_path / "cache", capacity=3), [bytes([number]) for number in range(5)]
    for key in keys:
        cache.put({key: key})
    assert list(cache.get(keys)) == keys[2:]


def test_several_connections_share_the_cache(tmp_path):
    keys = [bytes([number]) for number in range(40)]
    VectorCache(tmp_path / "cache").get([])
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda key: VectorCache(tmp_path / "cache").put({key: key}), keys))
    assert VectorCache(tmp_path / "cache").get(keys) == {key: key for key in keys}


def test_a_broken_cache_warns_once_and_is_done_without(tmp_path, caplog):
    (tmp_path / "cache").write_text("not a database" * 100)
    cache = VectorCache(tmp_path / "cache")
    cache.put({b"key": b"vector"})
    assert cache.get([b"key"]) == {}
    assert len(caplog.records) == 1
