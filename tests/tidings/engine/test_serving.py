from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

from tidings.engine.serving import check_servable
from tidings.models import Model, UnservableModelError
from tidings.models.encoders.sentence import SentenceEncoder

MODELS = Path(__file__).parents[1] / "models" / "format-1"


@pytest.fixture(scope="module")
def model():
    return Model.load(MODELS / "learned")


def with_array(model, **arrays):
    return replace(model, ranker=model.ranker | arrays)


def with_part(model, **parts):
    return replace(model, embedder=structs.replace(model.embedder, **parts))


def test_sound_models_are_servable():
    models = [Model.untrained(), *(Model.load(MODELS / name) for name in ("learned", "paper", "hdbscan"))]
    assert list(map(check_servable, models)) == [None] * 4


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: replace(m, ranker_features=["moon_phase", *m.ranker_features[1:]]), r"lacks \(moon_phase\)"),
        (lambda m: replace(m, ranker_features=["age", *m.ranker_features[1:]]), "do not fit its 45 features"),
        (lambda m: with_array(m, weights=m.ranker["weights"][:, 1:]), "do not fit its 46 features"),
        (lambda m: with_array(m, bias=np.zeros(3)), "`bias` is damaged"),
        (lambda m: with_array(m, rarity=np.full(5, np.nan)), "`rarity` is damaged"),
        (lambda m: with_array(m, other=np.zeros(1)), "`other` is damaged"),
        (lambda m: with_array(m, bias=np.full((2, 32), 1e30), output=np.full((2, 32), 1e30)), "not finite"),
        (lambda m: replace(m, keywords=[["one"]]), "do not fit its 4 clusters"),
        (
            lambda m: with_part(m, projection=structs.replace(m.embedder.projection, mean=np.full(6, np.nan, "f4"))),
            "vectors are not 128 finite numbers",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_cause_is_named(model, damage, cause):
    with pytest.raises(UnservableModelError, match=f"^model {model.id} cannot serve: .*{cause}"):
        check_servable(damage(model))


def test_a_model_whose_encoder_has_lost_its_files_is_refused(model, tmp_path):
    with pytest.raises(UnservableModelError, match=tmp_path.name):
        check_servable(with_part(model, encoder=SentenceEncoder(str(tmp_path), None, "digest", 8)))
