import bz2
import gzip
import json
import lzma
import re

import pytest
import pyzstd

from tidings.errors import TidingsError
from tidings.events import Article, Interaction

T = 1_600_000_000


def post(**fields):
    return {"id": "p", "author": "ann", "title": "Title", "subreddit": "News", "created_utc": T} | fields


def comment(**fields):
    return {"id": "c", "author": "bob", "link_id": "t3_p", "subreddit": "News", "created_utc": T} | fields


def long_window_zstd(data):
    compressor = pyzstd.ZstdCompressor({pyzstd.CParameter.windowLog: 31})
    return compressor.compress(data) + compressor.flush()


COMPRESSORS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": long_window_zstd}


def lines(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_posts_and_comments_merge_in_time_order_whatever_the_files_are_called(read, suffix):
    compress = COMPRESSORS[suffix]
    backwards = [comment(created_utc=str(T + 2), link_id="t3_old"), comment(created_utc=float(T), parent_id=7)]
    joined = compress(lines(backwards[:1])) + compress(lines(backwards[1:]))
    assert list(read({f"RS_a{suffix}": joined, f"RC_a{suffix}": compress(lines([post(selftext=None)]))})) == [
        Article("p", "Title", T, section="News"),
        Interaction("bob", "p", "comment", T),
        Interaction("ann", "p", "publish", T),
        Interaction("bob", "old", "comment", T + 2),
    ]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_truncated_file_says_how_far_it_got(read, suffix):
    data = COMPRESSORS[suffix](lines(comment(id=hash((n, 1))) for n in range(20_000)))
    with pytest.raises(TidingsError, match="is cut short after") as caught:
        read({f"RC{suffix}": data[:-20]})
    assert 10_000 < int(re.search(r"after ([\d,]+) lines", str(caught.value))[1].replace(",", "")) <= 20_000


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_file_that_is_not_what_its_name_says_is_damaged(read, suffix):
    with pytest.raises(TidingsError, match="is damaged"):
        read({f"RC{suffix}": b"<html>404 Not Found</html>"})


def test_bad_records_are_counted_by_cause(read):
    records = [
        comment(author="[deleted]"),
        comment(author="AutoModerator"),
        comment(created_utc="never"),
        comment(created_utc=0),
        post(title=None),
        post(title="[deleted by user]", author="[deleted]"),
    ]
    log = read({"dump": lines(records) + b'{"broken\n\n\xff\n\0\0\0' + lines([comment()])})
    assert list(log) == [Interaction("bob", "p", "comment", T)]
    assert log.skipped == {
        "comments by deleted accounts or bots": 2,
        "with a missing or bad field": 3,
        "posts without a title": 1,
        "not JSON": 2,
    }


def test_a_dump_with_no_readable_line_is_an_error(read):
    with pytest.raises(TidingsError, match="one JSON record on each line"):
        read({"dump.json": '{"created_utc" 1}\n{"created_utc" 2}\n'})


@pytest.mark.parametrize(
    ("fields", "cause"), [({"id": None}, "`id` is missing"), ({"created_utc": "x"}, "`created_utc`")]
)
def test_a_field_that_no_record_has_right_is_named(read, fields, cause):
    with pytest.raises(TidingsError, match=cause):
        read({"dump": [post(**fields)] * 2})


@pytest.mark.parametrize("time", [T * 1000, str(T * 1000), "2020-09-13 12:26:40", "2020-09-13T12:26:40.000Z"])
def test_times_that_another_tool_rewrote(read, time):
    assert list(read({"dump": [comment(created_utc=time)]})) == [Interaction("bob", "p", "comment", T)]


def test_notices_of_removal_are_not_text(read):
    notice = "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]"
    records = [post(title="[ Removed by moderator ]"), post(id="q", selftext=notice, author=None)]
    assert list(read({"dump": records})) == [Article("q", "Title", T, section="News")]


def test_text_is_plain(read):
    body = "# Q&amp;A\n&amp;#x200B;\n**See** [this](https://example.com) x&notes \\*"
    records = [
        post(title="A &amp; B", selftext=body, url="https://example.com/?a&amp;copy=1", author="[deleted]"),
        post(id="q", selftext="[removed]", subreddit=None, permalink="/r/News/q", author=None),
    ]
    assert list(read({"dump": records})) == [
        Article("p", "A & B", T, "Q&A\n\nSee this x&notes *", "News", "https://example.com/?a&copy=1"),
        Article("q", "Title", T, url="https://www.reddit.com/r/News/q"),
    ]


def test_subreddits_are_chosen_in_any_case(read):
    records = [comment(subreddit=name, author=str(name)) for name in ("News", "pics", "Art", None)]
    log = read({"dump": records}, subreddits="r/news, ART")
    assert [event.user_id for event in log] == ["News", "Art"]
    assert log.skipped == {"in other subreddits": 2}
