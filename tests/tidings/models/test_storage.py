import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import TidingsError
from tidings.models import Model

FIXTURE = Path(__file__).parent / "format-1" / "hdbscan"


@pytest.fixture
def folder(fit, tmp_path):
    fit(encoder="lda").save(tmp_path / "model")
    return tmp_path / "model"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_model_written_in_format_1_opens_and_means_the_same():
    model = Model.load(FIXTURE)
    vectors, clusters, _ = model.embed(["The striker's goal", "A penalty for the keeper", "Garlic butter sauce"])
    assert clusters[0] == clusters[1] != clusters[2]
    assert {"striker", "goal", "penalty", "keeper"} & set(model.keywords[clusters[0]])
    assert vectors[0] @ vectors[1:].T == pytest.approx([0.382, -0.18], abs=1e-3)


def test_the_ranker_travels_with_the_model_and_changes_its_id(fit):
    plain = fit(encoder="lda")
    weights = {"hidden": np.arange(6, dtype=np.float32).reshape(2, 3).T, "bias": np.array(0.5)}
    model = plain.with_ranker(weights)
    np.testing.assert_equal(Model.from_bytes(model.to_bytes()).ranker, weights)
    assert len({plain.id, model.id, model.with_ranker(weights | {"bias": np.array(0.6)}).id}) == 3
    assert model.with_ranker({}).id == plain.id


def test_saving_again_replaces_the_model_and_keeps_other_files(fit, folder):
    (folder / "notes.txt").write_text("mine")
    fit(encoder="ngrams").save(folder)
    assert Model.load(folder).id == fit(encoder="ngrams").id
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".npz", ".txt"]


@pytest.mark.parametrize("failing", ["arrays", "model.json"])
def test_a_crash_while_saving_leaves_the_old_model(fit, folder, monkeypatch, failing):
    def replace(path, target, really=Path.replace):
        if path.name.startswith(failing):
            raise OSError("disk full")
        really(path, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OSError, match="disk full"):
        fit(encoder="ngrams").save(folder)
    assert Model.load(folder).id == fit(encoder="lda").id


@pytest.mark.parametrize("name", ["thesis.txt", "model.json"])
def test_a_folder_that_is_not_a_model_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(TidingsError, match="is not a model"):
        Model.untrained().save(tmp_path)
    with pytest.raises(TidingsError, match="not a folder"):
        Model.untrained().save(tmp_path / name / "model")
    assert contents(tmp_path) == {name: b"{}"}


def test_an_unknown_format_is_refused_and_left_untouched(folder):
    (folder / "model.json").write_text(json.dumps({"tidings_model_format": 3, "laid out": "otherwise"}))
    before = contents(folder)
    for action in Model.load, Model.untrained().save:
        with pytest.raises(TidingsError, match="has format 3 and this release reads formats up to 2"):
            action(folder)
    assert contents(folder) == before


def test_a_missing_model_names_the_remedy(tmp_path):
    with pytest.raises(TidingsError, match=r"no model in .*tidings train"):
        Model.load(tmp_path / "nothing")
    (tmp_path / "model.json").touch()
    with pytest.raises(TidingsError, match="a model is a folder"):
        Model.load(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.npz", lambda path: path.unlink()),
        ("*.npz", lambda path: path.write_bytes(path.read_bytes()[:-200])),
        ("*.json", lambda path: path.write_bytes(b"")),
        ("*.json", lambda path: path.write_bytes(path.read_bytes().replace(b"goal", b"gaol"))),
    ],
)
def test_a_damaged_folder_is_one_line_and_can_be_trained_over(folder, pattern, damage):
    damage(next(folder.glob(pattern)))
    with pytest.raises(TidingsError, match=r"\Athe model in .* is damaged .*train it again\Z"):
        Model.load(folder)
    Model.untrained().save(folder)
    assert Model.load(folder).id == "none"


@given(place=st.integers(-150, 600), flip=st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(fit, place, flip):
    intact = fit(encoder="lda").to_bytes()
    changed = bytearray(intact)
    changed[place] ^= flip
    try:
        model = Model.from_bytes(bytes(changed))
    except TidingsError:
        return
    assert model.to_bytes() == intact
