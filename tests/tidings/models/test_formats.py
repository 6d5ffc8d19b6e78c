"""Release 0.1.0 wrote the models in `format-1`, and its `tidings simulate` gave the lists there for `events.jsonl`.

Both networks of `learned` are trained, and `learned.zip` is that model as the control topic holds it. The events have
no repeated impression, and no dislike of an article that was read, since those count differently now.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from tidings.engine.engine import Engine
from tidings.engine.playback import Playback
from tidings.engine.settings import EngineSettings
from tidings.events import RankedList
from tidings.files import read_events
from tidings.files.settings import FileSettings
from tidings.models import Model

FIXTURE = Path(__file__).parent / "format-1"


def assert_ranks_as_it_did(model, name):
    expected = msgspec.json.Decoder(RankedList).decode_lines((FIXTURE / f"{name}-lists.jsonl").read_bytes())
    playback = Playback(Engine(model, EngineSettings()))
    requests = playback.requests(read_events([FIXTURE / "events.jsonl"], FileSettings()))
    assert len(expected) == 8
    for request, then in zip(requests, expected, strict=True):
        items = playback.answer(request).items
        assert (model.id, [item.article_id for item in items]) == (then.model, [item.article_id for item in then.items])
        # Another processor may sum in another order.
        assert [item.score for item in items] == pytest.approx([item.score for item in then.items], abs=1e-3)


@pytest.mark.parametrize("name", ["learned", "paper"])
def test_a_format_1_folder_keeps_its_id_and_scores_even_when_saved_again(name, tmp_path):
    folder = shutil.copytree(FIXTURE / name, tmp_path / name)
    assert_ranks_as_it_did(Model.load(folder), name)
    Model.load(folder).save(folder)
    assert json.loads((folder / "model.json").read_text())["tidings_model_format"] == 2
    assert_ranks_as_it_did(Model.load(folder), name)


def test_a_published_format_1_model_keeps_its_id_and_scores():
    assert_ranks_as_it_did(Model.from_bytes((FIXTURE / "learned.zip").read_bytes()), "learned")
