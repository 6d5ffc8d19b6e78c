import contextlib
import gzip
from datetime import UTC, datetime

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import TidingsError
from tidings.events import EARLIEST_TIME, LATEST_TIME, Article, Interaction
from tidings.files import read_events
from tidings.files.entries import BadFileError

T = datetime(2024, 1, 15, 18, 30, tzinfo=UTC).timestamp()
CLEAN = 'article_id,title,published_at\n007,"Café, ""now""",2024-01-15 18:30:00\n8,Two,2024-01-15 18:30:00\n'
ARTICLES = [Article("007", 'Café, "now"', T), Article("8", "Two", T)]
SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("é;", "é,"),
    "tabs": CLEAN.replace(",", "\t").replace("é\t", "é,"),
    "unquoted tabs": 'id\ttitle\tdate\n007\tCafé, "now"\t1705343400\n8\tTwo\t1705343400000',
    "backslashes": CLEAN.replace('""now""', '\\"now\\"'),
    "header spelling": CLEAN.replace("article_id,title,published_at", "Article ID, HEADLINE ,publishedAt"),
    "title above": "Our articles,,\nExported today\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "trailing separators": CLEAN.replace(":00\n", ":00,,\n"),
    "repeated header": CLEAN.replace("8,Two", "article_id,title,published_at\n8,Two"),
    "wrapped ids": CLEAN.replace("007", "'007").replace("8,Two", "8.0,Two"),
    "loose accents": CLEAN.replace("é", "e\u0301"),
    "wrapped cell": CLEAN.replace("é, ", "é,\xa0\n"),
}


def dates(*spellings):
    return {"clicks.csv": "user_id,article_id,at\n" + "".join(f'u,a,"{text}"\n' for text in spellings)}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_spreadsheets_save_it_reads_as_a_clean_one(read, form):
    assert list(read({"articles.csv": SAVED[form]})) == ARTICLES


def test_compression_and_encodings(read):
    assert list(read({"articles.csv.gz": gzip.compress(CLEAN.encode())})) == ARTICLES
    for encoding in ("cp1252", "utf-16"):
        assert list(read({"articles.csv": CLEAN.encode(encoding)}, encoding=encoding)) == ARTICLES
        with pytest.raises(TidingsError, match="--encoding"):
            read({"articles.csv": CLEAN.encode(encoding)})


def test_a_quote_is_text_in_an_unquoted_table(read):
    assert next(iter(read({"a.tsv": 'id\ttitle\n1\t"No" he said\n2\t"Open\n'}))).title == '"No" he said'


@pytest.mark.parametrize(
    "spelling",
    [
        *("1705343400", "1705343400.0", "1705343400000", "1705343400000000000", "1,705,343,400", "1.705.343.400"),
        *("45306.7708333333", "45306,7708333333", "20240115183000", "202401151830"),
        *("2024-01-15T18:30:00Z", "2024-01-15T19:30+01:00", "2024-01-15 18:30:00 UTC", "2024/01/15 18:30"),
        *("15/01/2024 18:30", "1/15/24 6:30 PM", "15.01.2024, 18:30:00", "1/15/2024 1:30:00 pm -05:00"),
        *("Jan 15, 2024 6:30 p.m.", "15-Jan-24 18:30", "Mon, 15 Jan 2024 13:30:00 -0500", "Mon Jan 15 18:30:00 2024"),
        *("2024年1月15日 18:30", "2024-01-15 19:30:00 GMT+01:00", "Mon Jan 15 2024 19:30:00 GMT+0100"),
        *("15/Jan/2024:19:30:00 +0100", "[15/Jan/2024:13:30:00 -0500]", "2024-01-15 19:30:00.000000000 +0100 CET"),
        *("2024-01-15 18:30:00 +0000 UTC", "2024-01-15T19:30+01:00[Europe/Paris]", "2024-01-15 19:30 Europe/Paris"),
        *("Mon Jan 15 2024 19:30:00 GMT+0100 (Central European Standard Time)", "Mon, 15 Jan 2024 13:30:00 EST"),
    ],
)
def test_date_spellings(read, spelling):
    assert read(dates(spelling)).start == T


@given(
    st.lists(st.datetimes(datetime(1981, 1, 1), datetime(2069, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%d %B %Y %H:%M:%S", "%Y.%m.%d %H:%M:%S"]),
)
def test_a_column_of_dates_is_read_rightly_or_called_ambiguous(read, moments, form):
    files = dates(*(moment.strftime(form) for moment in moments))
    expected = sorted(moment.replace(microsecond=0, tzinfo=UTC).timestamp() for moment in moments)
    order = "day-first" if form.startswith("%d") else "month-first"
    assert [event.at for event in read(files, date_order=order)] == expected
    is_open = "/" in form and all(m.day <= 12 for m in moments)
    if is_open and any(m.day != m.month for m in moments):
        with pytest.raises(TidingsError, match="day-first or month-first"):
            read(files)
    elif not (is_open and "%y" in form):  # 01/01/24 may also begin with its year
        assert [event.at for event in read(files)] == expected


@given(st.text("0123456789/-.:,+ TZapmJanGMT٣年", min_size=1, max_size=25))
def test_any_text_is_a_time_in_range_or_a_clear_error(read, text):
    with contextlib.suppress(BadFileError):
        assert EARLIEST_TIME <= read(dates(text)).start <= LATEST_TIME


@pytest.mark.parametrize(
    "zero", ["0", "0.0", "0000-00-00 00:00:00", "1970-01-01T01:00:00+01:00", "0001-01-01T00:00:00Z", "1/1/70 0:00"]
)
def test_a_zero_date_is_no_date(read, zero):
    log = read(dates(T, zero))
    assert ([event.at for event in log], log.assumed) == ([T, T], {"without a time": 1})


@pytest.mark.parametrize("never", ["9999-12-31", "2999-01-01 00:00:00", "infinity", "253402300799", "0", "12/31/9999"])
def test_the_end_of_time_is_no_expiry(read, never):
    assert list(read({"a.csv": f"id,title,date,expires\n1,One,{T},{never}\n"})) == [Article("1", "One", T)]


def test_a_published_flag_is_not_the_date(read):
    assert list(read({"a.csv": f"id,title,published,created_at\n1,One,true,{T}\n"})) == [Article("1", "One", T)]


def test_a_short_year_is_last_where_the_column_shows_it(read):
    assert read(dates("15/01/24 18:30", "16/01/24 9:00")).start == T
    assert read(dates("24/01/15 18:30"), date_order="year-first").start == T


def test_settings_settle_dates(read):
    february = datetime(2024, 2, 1, tzinfo=UTC).timestamp()
    assert read(dates("01/02/2024"), date_order="day-first").start == february
    assert read(dates("02/01/2024"), date_order="month-first").start == february
    assert read(dates("24|032"), date_format="%y|%j").start == february
    for spelling in (
        "2024-01-15 19:30",
        "15/01/2024 19:30",
        "2024-01-15T18:30Z",
        "1705343400",
        "15 Jan 2024 19:30 CET",
    ):
        assert read(dates(spelling), time_zone="Europe/Paris").start == T


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (dates("01/02/2024"), "line 2: in column 'at', '01/02/2024' could be day-first or month-first"),
        (dates("13/01/2024", "01/13/2024"), "line 3: .* is not day-first"),
        (dates("2024-01-15 10:00 CST"), "the zone 'CST'"),
        *((dates(text), "not a clear date") for text in ("March 5", "18:30", "31/02/2024", "10:00 01/02/2024")),
        *((dates(text), "not a clear date") for text in ("1.70534E+09", "9" * 99, "7", "2024-01-15 25:00")),
        *((dates(text), "not a clear date") for text in ("638409402000000000", "9999-12-31", "2024", "true")),
        (dates("24/01/15", "24/02/03"), "ambiguous; add --date-order year-first"),
        (dates("Mon, 15 Jan 2024 10:00:00 CST"), "--time-zone"),
        ({"a.csv": "user,item,time\n1,2,35\n"}, "not a clear date.* --columns ignore=time"),
        ({"a.csv": 'id,title\n1,"Two\nlines"\n\n2,One, two\n'}, "line 5: 3 cells under a header of 2"),
        ({"a.csv": 'id,title\n1,"Open\n2,Next\n'}, "line 2: unexpected end of data"),
        ({"a.csv": "id,title\n1.00634E+08,One\n"}, "has rounded the id"),
        ({"a.csv": "id,title,Title\n1,One,Two\n"}, "two columns are named"),
        ({"a.csv": f"id,title\n1,{'x' * 2001}\n"}, r"line 2: .*\$\.title"),
        ({"a.csv": f"id,title,body\n1,One,{'x' * 600_000}\n"}, "line 2: the article is larger than"),
        ({"a.csv": "id,heading\n1,One\n"}, "it starts 'id,heading'.*--columns"),
        ({"a.csv": "user,item,action\n1,2,saved\n"}, "'saved' is none of .*--kinds"),
        ({"a.xlsx": b"PK"}, "save its sheets as CSV"),
        ({"a.parquet": b"PAR1 cut"}, "not a whole Parquet file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_or_ambiguous_table_names_the_cause(read, files, message):
    with pytest.raises(TidingsError, match=message):
        read(files)


def test_columns_and_kinds_can_be_mapped(read):
    files = {
        "clicks.csv": f"Member,Story,Action,Seen on\nu,1,Saved,{T}\nu,1,view,{T}\n,1,view,{T}\n",
        "news.csv": f"Nr,Heading,date,keywords\n1,One,{T},a|b\n",
    }
    columns = "user_id=Member,article_id=Story,article_id=Nr,at=seen on,title=Heading"
    log = read(files, columns=columns, kinds="saved=like")
    assert list(log) == [
        Article("1", "One", T, tags=("a", "b")),
        Interaction("u", "1", "like", T),
        Interaction("u", "1", "click", T),
    ]
    assert log.skipped == {"rows without a reader or an article": 1}
    with pytest.raises(TidingsError, match="no table has the column 'Teaser'"):
        read(files, columns=f"{columns},body=Teaser", kinds="saved=like")


def test_undated_articles_go_to_their_first_mention_and_undated_reads_to_the_end(read):
    files = {
        "news.csv": "id,title,date\n1,Read,\n2,Unread,NULL\n",
        "clicks.csv": f"user_id,article_id,at\nx,2,\nu,1,{T + 9}\nv,1,{T + 5}\nw,3,{T}\n",
    }
    assert list(read(files)) == [
        Article("2", "Unread", T),
        Interaction("w", "3", at=T),
        Article("1", "Read", T + 5),
        Interaction("v", "1", at=T + 5),
        Interaction("u", "1", at=T + 9),
        Interaction("x", "2", at=T + 9),
    ]


def test_an_article_without_an_id_gets_one_from_its_content(read):
    one, two = read({"a.csv": "title\nOne\nTwo\n"})
    assert list(read({"b.csv": "Title\n\nTwo\n"})) == [two]
    assert one.article_id != two.article_id


def test_a_log_joined_to_its_articles_gives_both(read):
    log = read({"log.csv": f"user_id,article_id,title,time\nu,1,One,{T + 1}\nv,1,One,{T}\n"})
    assert list(log) == [Article("1", "One", T), Interaction("v", "1", at=T), Interaction("u", "1", at=T + 1)]


def test_parquet_with_typed_columns(tmp_path):
    tables = {
        "news[1].parquet": "1 AS id, 'One' AS title, TIMESTAMP '2024-01-15 18:30' AS date, ['a', 'b c'] AS tags",
        "clicks.parquet": "'007' AS user, 1::DOUBLE AS item, TIMESTAMPTZ '2024-01-15 19:30+01' AS ts, NULL AS kind",
    }
    for name, row in tables.items():
        duckdb.sql(f"SELECT {row}").write_parquet(str(tmp_path / name))
    assert list(read_events([tmp_path])) == [Article("1", "One", T, tags=("a", "b c")), Interaction("007", "1", at=T)]
