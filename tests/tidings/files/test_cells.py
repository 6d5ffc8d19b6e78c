"""Quotes, placeholders and typed values reach their fields unharmed."""

import csv
import io
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import TidingsError
from tidings.events import Article, Interaction
from tidings.files.settings import FileSettings
from tidings.files.tables import delimited, fields
from tidings.files.tables.columns import ColumnChoices
from tidings.files.tables.records import RecordReader

T = 1_705_304_520


def titles(events):
    return [event.title for event in events]


@given(st.lists(st.text('ab "\\,;\t\n', max_size=8), min_size=1, max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_what_a_csv_writer_wrote_is_read_back(read, texts, delimiter, backslash):
    bodies, file = [f"x{text}x" for text in texts], io.StringIO()
    escapes = {"doublequote": False, "escapechar": "\\"} if backslash else {}
    writer = csv.writer(file, delimiter=delimiter, **escapes)
    writer.writerows([("id", "title", "body"), *((n, "T", body) for n, body in enumerate(bodies))])
    log = read({"a.csv": file.getvalue()}, quotes="backslash" if backslash else "double")
    assert [article.body for article in log] == bodies


@pytest.mark.parametrize("separator", ["\t", ",", "|"])
def test_a_stray_quote_does_not_fuse_rows(read, separator):
    files = {"a.csv": 'id;title;section\n1;"We win;sport\n2;Two;local\n3;Now 55";tech\n'.replace(";", separator)}
    with pytest.raises(TidingsError, match=r"line 2: a quote opens here and closes in line 4.* --quotes none"):
        read(files)
    assert titles(read(files, quotes="none")) == ['"We win', "Two", 'Now 55"']


def test_priority_context_and_reading_time_come_from_columns(read):
    articles = read({"a.csv": "id,title,priority\n1,One,5\n2,Two,2.0\n3,Three,\n"})
    assert [article.priority for article in articles] == [5, 2, None]
    with pytest.raises(TidingsError, match=r"line 2.*'2.5' is not a whole number"):
        read({"a.csv": "id,title,priority\n1,One,2.5\n"})
    clicks = {"c.csv": f"user_id,article_id,at,state,dwell_seconds\nann,1,{T},north,7.5\n"}
    [click] = read(clicks, columns="context.region=state")
    assert (click.context, click.dwell_seconds) == ({"region": "north"}, 7.5)


def test_paragraphs_are_not_taken_for_rows(read):
    [article] = read({"a.csv": 'id,title,body\n1,One,"First\nThen, later, more"\n'})
    assert article.body == "First\nThen, later, more"


@pytest.mark.parametrize(
    ("separator", "cell", "title"),
    [("\t", '"We win," says coach', '"We win," says coach'), (",", r'"Open \"C:\news\""', r'Open "C:\news"')],
)
def test_the_first_quote_may_come_late(read, separator, cell, title):
    rows = [("id", "title"), *((str(n), "Story " * 50) for n in range(1000)), ("x", cell), ("y", r"\N")]
    assert titles(read({"a.csv": "".join(separator.join(row) + "\n" for row in rows)}))[999:] == [
        ("Story " * 50).strip(),
        title,
    ]


def test_an_escaped_separator(read):
    with pytest.raises(TidingsError, match="add --quotes backslash"):
        read({"a.csv": "id,title\n1,One\\, two\n"})


def test_single_quotes(read):
    assert titles(read({"a.csv": "'id','title'\n'1','Anne''s, at last'\n"})) == ["Anne's, at last"]


def test_placeholders_are_not_readers(read):
    readers = ["[deleted]", "(not set)", "<NA>", "undefined", "Anonymous", "Null", r"\N", "0", "Nan", "ann"]
    log = read({"a.csv": "user_id,article_id\n" + "".join(f"{reader},1\n" for reader in readers)})
    assert [event.user_id for event in log] == ["0", "Nan", "ann"]
    assert log.skipped == {"rows without a reader or an article": 7}


def test_placeholders_are_not_headlines(read):
    cells = ["(not set)", "[ Removed by moderator ]", "Auto Draft", "#N/A", "[Removed] sign is back", "[2024]", "NULL"]
    files = {"a.csv": "title\n" + "\n".join(cells)}
    assert titles(read(files)) == cells[4:]
    assert titles(read(files, rows="title!=NULL")) == cells[4:6]


def test_entities_in_headlines(read):
    [article] = read({"a.csv": "title,section\nBaker&#8217;s rolls &amp; R&notes;,Food &amp;amp; drink\n"})
    assert (article.title, article.section) == ("Baker’s rolls & R&notes;", "Food & drink")


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("['food', \"St Anne's\", 'Portland, Maine']", ("food", "St Anne's", "Portland, Maine")),
        ("['food' 'Portland, Maine']", ("food", "Portland, Maine")),
        ('["caf\\u00e9", null]', ("café",)),
        ('{food,"Portland, Maine"}', ("food", "Portland, Maine")),
        ("'90s; rock|pop", ("'90s", "rock", "pop")),
        ("[]", None),
    ],
)
def test_lists_that_were_written_as_text(read, cell, tags):
    [article] = read({"a.csv": 'title,tags\nOne,"{}"\n'.format(cell.replace('"', '""'))})
    assert article.tags == tags


def test_other_typed_values_that_were_written_as_text(read):
    log = read({"a.csv": "user_id,article_id\nb'ann',\"[101, -42.0]\"\n7.000,[3 4]\n"})
    assert [(e.user_id, e.article_id) for e in log] == [("ann", "101"), ("ann", "-42"), ("7", "3"), ("7", "4")]
    with pytest.raises(TidingsError, match=r"line 2: in column 'title', .* is nested"):
        read({"a.csv": "id,title\n1,{'rendered': 'One'}\n"})


@pytest.mark.parametrize(
    ("value", "article_id"),
    [
        ("101::DECIMAL(12, 9)", "101"),
        ("-42::DOUBLE", "-42"),
        ("18446744073709551615::UBIGINT", "18446744073709551615"),
        ("encode('né')", "né"),
        ("unhex('ff0102030405060708090a0b0c0d0e0f')", "ff010203-0405-0607-0809-0a0b0c0d0e0f"),
        ("[7]", "7"),
    ],
)
def test_typed_ids(read, parquet, value, article_id):
    query = f"SELECT 1 AS user_id, {value} AS article_id, {T} AS ts, unhex('ff') AS picture"
    assert list(read({"a.pq": parquet(query)})) == [Interaction("1", article_id, at=T)]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("1 AS user, 1e16::DOUBLE AS item", "row 1: .* has rounded the id"),
        ("1 AS user, 100633811::FLOAT AS item", "has rounded the id"),
        ("1 AS user, [1, 2] AS item, [now(), now(), now()] AS ts", "'item' and 'ts' differ in length"),
        ("['One', 'Two'] AS title", "a list of 2 stands where one value belongs"),
        ("MAP {'en': 'One'} AS title", "is nested"),
        ("unhex('ff') AS title", "bytes that are not UTF-8"),
    ],
)
def test_typed_values_that_cannot_be_read(read, parquet, columns, cause):
    with pytest.raises(TidingsError, match=cause):
        read({"a.parquet.gzip": parquet(f"SELECT {columns}")})


def test_lists_and_structs_of_an_article(obey, parquet):
    query = f"""SELECT 1 AS id, {{rendered: 'One'}} AS title, {T} AS date, ['local', 'food'] AS category,
        [{{name: 'Portland, Maine'}}, {{name: 'St Anne''s'}}] AS terms, ['First.', 'Second.'] AS body"""
    assert obey({"a": parquet(query)}, "the title column is nested", columns="tags=terms.name") == [
        Article("1", "One", T, "First.\nSecond.", "local", tags=("Portland, Maine", "St Anne's"))
    ]


def test_lists_are_unnested_in_step_and_a_list_is_shown_once(read, parquet):
    files = {
        "history.parquet": parquet(f"SELECT 1 AS user_id, [5, 6] AS ids, [{T - 2}, {T - 1}] AS times"),
        "lists.parquet": parquet(
            f"FROM (VALUES (1, [7, 8], [7, 8], {T}), (2, [9], [], {T})) AS t(user_id, inview, ids, times)"
        ),
    }
    log = read(files, columns="article_id=ids,at=times,shown_ids=inview")
    assert [(event.article_id, event.kind, event.at - T) for event in log] == [
        *(("5", "click", -2), ("6", "click", -1), ("7", "impression", 0), ("8", "impression", 0)),
        *(("7", "click", 0), ("8", "click", 0), ("9", "impression", 0)),
    ]


def test_a_further_field_is_one_line(save):
    more = {
        "seconds": fields.Field("interaction", float, "time_spent"),
        "labels": fields.Field("interaction", str, keyed=True),
    }
    settings = FileSettings(columns="labels.region=Land")
    path = save("a.csv", "user,item,Time spent,Land\nann,1,2.5,north\n")
    with patch.dict(fields.FIELDS, more):
        table = delimited.open_table(path, settings)
        records = RecordReader(table, ColumnChoices(settings, path).match(table.header), settings).read(table.rows(()))
        assert list(records) == [
            (2, {"user_id": "ann", "article_id": "1", "seconds": 2.5, "labels": {"region": "north"}})
        ]


@pytest.mark.parametrize(
    ("cell", "ids"),
    [("[a1, a2]", ["a1", "a2"]), ("{1,2}", ["1", "2"]), ("{1}", ["1"]), ("{}", []), ("{3F25-04E0}", ["{3F25-04E0}"])],
)
def test_a_list_of_ids_without_quotes(read, cell, ids):
    assert [each.article_id for each in read({"log.csv": f'user_id,article_id\nann,"{cell}"\n'})] == ids


@pytest.mark.parametrize("cell", ["['/n/1', '/n/2']", "[/n/1, /n/2]", "/n/1,/n/2", "1 | 2"])
def test_shown_ids_are_read_like_the_article_that_was_clicked(read, cell):
    log = read({"log.csv": f'user_id,article_id,shown_ids,dwell_seconds\nann,/n/2,"{cell}",30\n'}, id_pattern=r"/(\d+)")
    found = [(each.kind, each.article_id, each.dwell_seconds) for each in log]
    assert found == [("impression", "1", None), ("impression", "2", None), ("click", "2", 30)]


def test_rows_are_chosen_by_a_whole_number_that_is_written_as_a_float(read):
    log = read({"log.csv": "user_id,article_id\n0.0,a\n10.0,a\n"}, rows="user_id!=0")
    assert [each.user_id for each in log] == ["10"]


def test_joined_files_whose_columns_differ_in_order(read):
    with pytest.raises(TidingsError, match="line 3: the header comes again in another order"):
        read({"log.csv": "user_id,article_id\nann,1\narticle_id,user_id\n2,bob\n"})


def test_brackets_within_tags_are_kept(read):
    (story,) = read({"news.csv": 'id,title,tags\n1,A,"[live] blog, ferries"\n'})
    assert story.tags == ("[live] blog", "ferries")


def test_a_line_break_without_quotes(read):
    header = "id,title,section\n"
    assert len(read({"news.csv": f"{header}1,Bridge\n2,Ferry\n"})) == 2
    with pytest.raises(TidingsError, match="line 2: this line and the next look like one row"):
        read({"news.csv": f"{header}1,Bridge\nreopens,local\n"})
