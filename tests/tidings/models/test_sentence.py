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
import msgspec
import numpy as np
import onnx
import pytest
import xxhash
from huggingface_hub import try_to_load_from_cache

from offline.settings import ENGLISH_MODEL, MULTILINGUAL_MODEL
from tidings.errors import TidingsError
from tidings.models.encoders import sentence, transformer
from tidings.models.encoders.cache import VectorCache
from tidings.models.encoders.sentence import SentenceEncoder

TEXTS = ["Rates rise", "The central bank has raised interest rates again, by half a point", "Rates rise"]


@pytest.fixture
def folder(tmp_path):
    """A copy of the default network."""
    SentenceEncoder.open(ENGLISH_MODEL, 32)
    snapshot = Path(try_to_load_from_cache(ENGLISH_MODEL, "tokenizer.json")).parent
    return shutil.copytree(snapshot, tmp_path / "network", ignore=shutil.ignore_patterns("model.onnx"))


@pytest.fixture
def restart(monkeypatch, tmp_path):
    """`restart(name)` forgets loaded networks, as a new process would, and uses the cache of that name."""

    def forget(cache="cache"):
        monkeypatch.setattr(transformer, "default_path", lambda: tmp_path / cache)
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
    runs, run = [], transformer.Transformer._run
    monkeypatch.setattr(transformer.Transformer, "_run", lambda network, ids: runs.append(ids) or run(network, ids))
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


@pytest.fixture
def served(folder, restart, tmp_path, monkeypatch):
    """The files of the model desk/encoder, on a mirror that stands in for the hub."""
    restart()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=tmp_path / "mirror")) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        where = {"endpoint": f"http://127.0.0.1:{mirror.server_port}", "cache_dir": tmp_path / "hub", "token": False}
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", partial(huggingface_hub.hf_hub_download, **where))
        in_cache = partial(try_to_load_from_cache, cache_dir=tmp_path / "hub")
        monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", in_cache)
        yield shutil.copytree(folder, tmp_path / "mirror/desk/encoder/resolve/main")
        mirror.shutdown()


def split_weights(folder):
    """Leave a graph with its numbers in another file, and return that."""
    graph = onnx.load(folder / "onnx/model_quantized.onnx")
    (folder / "onnx/model_quantized.onnx").unlink()
    onnx.save(graph, folder / "onnx/model.onnx", save_as_external_data=True, location="model.onnx_data")
    return folder / "onnx/model.onnx_data"


def test_a_mirror_is_searched_for_each_name_of_the_weights(folder, served, tmp_path):
    weights = (served / "onnx/model_quantized.onnx").rename(tmp_path / "weights")
    with pytest.raises(TidingsError, match=r"no model desk/encoder with .* ONNX or safetensors weights"):
        SentenceEncoder.open("desk/encoder", 32)
    weights.rename(served / "onnx/model.onnx")
    assert SentenceEncoder.open("desk/encoder", 32).digest == SentenceEncoder.open(str(folder), 32).digest


def test_external_data_is_fetched_even_after_a_download_that_stopped_short(folder, served, tmp_path):
    data = split_weights(served).rename(tmp_path / "data")
    with pytest.raises(TidingsError, match="no model desk/encoder"):
        SentenceEncoder.open("desk/encoder", 32)
    data.rename(served / "onnx/model.onnx_data")
    expected = SentenceEncoder.open(str(folder), 32).encode(TEXTS)
    assert SentenceEncoder.open("desk/encoder", 32).encode(TEXTS) == pytest.approx(expected, abs=1e-3)


def test_a_cache_that_cannot_be_written_to_is_not_blamed_on_the_connection(served, tmp_path):
    (tmp_path / "hub").touch()
    with pytest.raises(TidingsError, match="set HF_HOME"):
        SentenceEncoder.open("desk/encoder", 32)


def test_changed_external_data_is_refused(folder, restart):
    restart()
    data = split_weights(folder)
    encoder = SentenceEncoder.open(str(folder), 32)
    data.write_bytes(data.read_bytes() + b" ")
    restart()
    with pytest.raises(TidingsError, match="not the one this model was trained with"):
        encoder.encode(TEXTS)


@pytest.mark.parametrize("is_split", [False, True])
def test_an_encoder_from_release_0_1_0_reads_the_text_as_it_stands(folder, restart, is_split):
    restart()
    if is_split:
        split_weights(folder)
    (graph,) = folder.glob("onnx/*.onnx")
    digest = xxhash.xxh3_64_hexdigest(graph.read_bytes() + (folder / "tokenizer.json").read_bytes())
    stored = {"type": "sentence", "source": str(folder), "revision": None, "digest": digest, "max_tokens": 128}
    (row,) = msgspec.convert(stored, SentenceEncoder).encode(["Rates rise\nThe rates, it is said, will rise again."])
    (plain,) = SentenceEncoder.open(str(folder), 128).encode(["Rates rise The rates, it is said, will rise again."])
    assert row.tobytes() == plain.tobytes()


@pytest.mark.parametrize(
    ("tokens", "read"), [(15, "Rates rise The rates, it is said, will rise again."), (14, "Rates rise said again")]
)
def test_only_a_text_that_does_not_fit_is_cut_to_its_gist(tokens, read):
    encoder = SentenceEncoder.open(ENGLISH_MODEL, tokens, {"the", "it", "is", "will"})
    row = encoder.encode(["Rates rise\nThe rates, it is said, will rise again."])
    assert row.tobytes() == msgspec.structs.replace(encoder, stop_words=None).encode([read]).tobytes()


def test_safetensors_give_the_vectors_of_the_same_network_in_onnx(folder, restart):
    restart()
    expected = SentenceEncoder.open(str(folder), 32).encode(TEXTS)
    onnx_files = (folder / "onnx").rename(folder / "aside")
    for name in "model.safetensors", "config.json":
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(huggingface_hub.hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", name))
    restart()
    encoder = SentenceEncoder.open(str(folder), 32)
    rows = encoder.encode(TEXTS)
    assert np.vecdot(rows, expected).min() > 0.97

    onnx_files.rename(folder / "onnx")  # a worker that has both kinds must take the one that training took
    restart("another")
    assert encoder.encode(TEXTS).tobytes() == rows.tobytes()


def test_the_multilingual_model_matches_stories_across_languages():
    encoder = SentenceEncoder.open(MULTILINGUAL_MODEL, 32)
    danish = encoder.encode(["Centralbanken hæver renten", "Holdet vandt fodboldkampen", "Ny vaccine mod influenza"])
    chinese = encoder.encode(["央行提高利率", "球队赢得足球比赛", "新的流感疫苗"])
    assert ((danish @ chinese.T > 0.4) == np.eye(3)).all()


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
