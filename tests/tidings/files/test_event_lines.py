import json
from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidings.errors import TidingsError
from tidings.events import Article, Interaction, Request, time_of
from tidings.files import opening, read_events, sorting
from tidings.files.reading import TIME_OF_UNDATED_LOGS

T = 1_700_000_000


def article(name, time=None, **fields):
    return {"type": "article", "article_id": name, "title": name, "published_at": time} | fields


def click(name, time=None):
    return {"type": "interaction", "user_id": "u", "article_id": name, "at": time}


def request(name, time=None):
    return {"type": "request", "request_id": name, "user_id": "u", "at": time}


def name_of(event):
    return event.request_id if isinstance(event, Request) else event.article_id


makers = st.sampled_from([article, click, request])


@given(st.lists(st.tuples(makers, st.integers(T, T + 5)), max_size=40), st.integers(0, 30), st.sampled_from([1e3, 1e9]))
def test_sorting_is_stable_in_memory_and_on_disk(read, lines, limit, memory):
    records = [make(str(number), time) for number, (make, time) in enumerate(lines)]
    expected = sorted(range(len(lines)), key=lambda number: lines[number][1])[: limit or None]
    with (
        patch.multiple(sorting, MEMORY_BYTES=memory, _CHUNK_BYTES=900),
        patch("tidings.files.reading._BATCH", 3),
        patch.object(opening, "_BLOCK_BYTES", 37),
    ):
        log = read({"log.jsonl": records}, limit=limit)
    assert [int(name_of(event)) for event in log] == expected
    assert all(one == other for one, other in zip(log, log, strict=True))
    assert log.counts == Counter(f"{type(event).__name__.lower()}s" for event in log)
    assert log.skipped["past the limit"] == len(lines) - len(expected)
    if expected:
        assert (log.start, log.end) == (lines[expected[0]][1], lines[expected[-1]][1])


@given(st.lists(st.tuples(makers, st.sampled_from("abc"), st.none() | st.integers(0, 2)), max_size=20), st.data())
def test_later_lines_do_not_change_earlier_events(read, lines, data):
    records, time = [click("first", T)], T
    for make, name, step in lines:
        time += step or 0
        records.append(make(name, None if step is None else time))
    cut = data.draw(st.integers(1, len(records)))
    whole = list(read({"log.jsonl": records}))
    assert list(read({"log.jsonl": records[:cut]})) == whole[:cut]
    assert [name_of(event) for event in whole[1:]] == [name for _, name, _ in lines]


def test_a_line_without_a_time_takes_that_of_the_line_before(read):
    log = read({"log.jsonl": [click("a", T + 5), article("b"), click("b"), request("r"), click("c", T)]})
    assert [(name_of(event), time_of(event)) for event in log] == [("c", T), *((name, T + 5) for name in "abbr")]
    assert log.summary() == "read 1 articles, 3 interactions, 1 requests; kept 3 without a time"


def test_records_past_the_limit_are_not_called_kept(read):
    log = read({"log.jsonl": [click("a", T), click("b"), click("c"), click("d")]}, limit=2)
    assert log.summary() == "read 2 interactions; skipped 2 past the limit; the whole input has 3 without a time"


def test_updates_keep_their_line_and_get_no_date(read):
    withdrawal = {"type": "article", "article_id": "a", "withdrawn": True}
    lines = [article("a", T), click("a", T + 5), article("a", T, title="New"), article("a"), withdrawal]
    assert list(read({"log.jsonl": lines}).timed())[2:] == [
        (T + 5, Article("a", "New", T)),
        (T + 5, Article("a", "a")),
        (T + 5, Article("a", withdrawn=True)),
    ]


def test_an_update_never_comes_before_its_article(read):
    update = article("a", title="New")
    assert list(read({"log.jsonl": [article("a", T + 9), click("b", T), update]}))[-1] == Article("a", "New")
    days = {"1.jsonl": [click("b", T), article("a", T), click("a", T + 1)], "2.jsonl": [update]}
    assert list(read(days).timed())[-1] == (T + 1, Article("a", "New"))


def test_undated_lines_at_the_top_open_the_log(read):
    top = [article("a"), article("a", title="New"), click("a")]
    expected = [Article("a", "a", T), Article("a", "New"), Interaction("u", "a", at=T), Article("b", "b", T)]
    assert list(read({"log.jsonl": [*top, article("b", T)]})) == expected
    assert read({"log.jsonl": top}).start == TIME_OF_UNDATED_LOGS


def test_a_file_of_articles_goes_first_among_equal_times(read):
    log = read({"clicks.jsonl": [click("a", T)], "news.jsonl": [article("a", T)]})
    assert [type(event) for event in log] == [Article, Interaction]


def test_the_time_range_includes_its_start_and_not_its_end(read):
    log = read({"log.jsonl": [click(str(n), T + n) for n in range(5)]}, since=str(T + 1), until="2023-11-14 22:13:23")
    assert [name_of(event) for event in log] == ["1", "2"]
    assert log.skipped == {"outside the time range": 3}


def test_a_byte_order_mark_blank_lines_and_windows_line_ends_change_nothing(read):
    text = f"\ufeff{json.dumps(click('a', T))}\r\n\r\n{json.dumps(click('b', T))}"
    assert [name_of(event) for event in read({"log.txt": text})] == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "not JSON"),
        ('{"user_id": "u", "article_id": "a"}', "`type`"),
        (json.dumps(click("a", "noon")), r"\$\.at"),
        (json.dumps(click("a") | {"user_id": None}), "`user_id`"),
        (json.dumps(article("z", T, title=None, headline="Z")), "`title`"),
        ("x" * (opening.MAX_LINE_LENGTH + 100_000), "longer than 16 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_with_its_field(read, line, cause):
    with pytest.raises(TidingsError, match=rf"log\.jsonl, line 3: .*{cause}"):
        read({"log.jsonl": f"{json.dumps(click('a', T))}\n\n{line}\n"})


def test_a_folder_gives_its_data_files_once_each(save):
    path = save("log.jsonl", [click("a", T)])
    for other in ("README", "notes.md", "._log.jsonl"):
        (path.parent / other).write_text("not data")
    assert len(read_events([path.parent, path])) == 1


def test_a_missing_file_or_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(TidingsError, match="does not exist"):
        read_events([tmp_path / "nothing.csv"])
    with pytest.raises(TidingsError, match="holds no"):
        read_events([tmp_path])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"since": "01/02/2024"}, "--since '01/02/2024' is not one clear date"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "not before --until"),
        ({"since": "2024-02-01", "time_zone": "Mars/Olympus"}, "no time zone"),
        ({"columns": "heading=title"}, "'heading' is none of"),
        ({"columns": "title"}, "takes pairs"),
    ],
)
def test_a_bad_setting_is_named(read, settings, cause):
    with pytest.raises(TidingsError, match=cause):
        read({"log.jsonl": [click("a", T)]}, **settings)


def test_a_renamed_key_does_not_erase_the_field_of_a_line_that_lacks_it(read):
    click = {"type": "interaction", "user_id": "ann", "article_id": "a"}
    log = read({"log.jsonl": [click | {"ts": 1705343400}, click | {"at": 1705943400}]}, columns="at=ts")
    assert [each.at for each in log] == [1705343400, 1705943400]
