import pytest

from tidings.errors import TidingsError
from tidings.files import read_events
from tidings.files.reader_ids import read_reader_ids
from tidings.files.settings import FileSettings


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("Yes", "no", ""), (True, False, None)),
        (("1", "0", "1"), (True, False, True)),
        (("1", "0", "2.5"), (1, 0, 2.5)),
        (("NO", "SE", "0150"), ("NO", "SE", "0150")),
        (('"[""a"", ""b""]"', "TRUE", "x"), (("a", "b"), True, "x")),
    ],
)
def test_a_column_becomes_an_attribute_of_the_type_that_it_plainly_has(tmp_path, cells, values):
    (path := tmp_path / "articles.csv").write_text(
        "\n".join(["id,title,own", *(f"{n},T,{each}" for n, each in enumerate(cells))])
    )
    found = [
        (each.attributes or {}).get("own") for each in read_events([path], FileSettings(columns="attributes.own=own"))
    ]
    assert list(map(repr, found)) == list(map(repr, values))


@pytest.mark.parametrize(
    "text",
    [
        "17\nauth0|b\n",
        "\ufeffemail\r\n\r\n17.0\r\n auth0|b \r\n17",
        'sep=;\nSubscribers;\nName;User ID\nA;17\nB;NULL\nC;"auth0|b"',
        'name|user_id\nA|17\nname|user_id\nB|"auth0|b"',
    ],
)
def test_a_file_of_readers_as_people_save_it(tmp_path, text):
    (path := tmp_path / "readers.csv").write_text(text, newline="")
    assert read_reader_ids(path, "utf-8") == (["17", "auth0|b"], text.count("NULL"))


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no reader"), ("user_id\n", "no reader"), ("a,b\n1,2", "several columns")]
)
def test_a_file_without_a_column_of_readers_is_refused(tmp_path, text, cause):
    (path := tmp_path / "readers.csv").write_text(text)
    with pytest.raises(TidingsError, match=cause):
        read_reader_ids(path, "utf-8")


def test_a_reader_may_be_called_user(tmp_path):
    (path := tmp_path / "readers.txt").write_text("anna\nuser\ncarl\n")
    assert read_reader_ids(path, "utf-8") == (["anna", "user", "carl"], 0)
