import pytest

from offline.evaluation.model_names import featured, without_paths


@pytest.mark.parametrize(
    ("folders", "names"),
    [
        (["/srv/ann/june", "july"], ["model june", "model july"]),
        (["/srv/ann/model"], ["model"]),
        (["."], ["model"]),
        (["/srv/v1/model", "/srv/v2/model"], ["model v1/model", "model v2/model"]),
        (["/a/new/best", "/b/new/best"], ["model new/best (1)", "model new/best (2)"]),
        ([f"/srv/{'x' * 200}-final"], ["model xxxxxxxxxxxxxx…xxxxxxx-final"]),
    ],
)
def test_a_given_model_gets_a_short_name_of_its_own(folders, names):
    assert without_paths([f"model {folder}" for folder in folders]) == names


@pytest.mark.parametrize(
    ("given", "trained_here", "expected"),
    [
        ([], ["lda+kmeans", "learned"], ["learned"]),
        (["model a", "model b"], ["lda+kmeans", "learned"], ["model a", "model b", "learned"]),
        (["model a"], ["lda+kmeans"], ["model a"]),
        ([], ["lda+hdbscan", "lda+kmeans"], ["lda+hdbscan"]),
    ],
)
def test_the_report_opens_with_the_users_models_and_the_default(given, trained_here, expected):
    assert featured(given, trained_here) == expected
