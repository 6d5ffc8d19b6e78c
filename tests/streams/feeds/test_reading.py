import asyncio
from pathlib import Path

import msgspec
import pytest

from streams.feeds import reading
from streams.feeds.dates import seconds_of
from streams.feeds.errors import FeedError
from streams.feeds.isolation import read_apart
from streams.feeds.reading import read_feed
from tidings.events import Article, decode

SAMPLES = Path(__file__).parent / "samples"
BASE = "https://site.example/feeds/all"
MONDAY = 1772433000  # 2026-03-02T06:30:00Z


def article(article_id, title, body, url, tags, image, author, published_at=MONDAY):
    attributes = {name: value for name, value in {"image": image, "author": author}.items() if value}
    return Article(article_id, title, published_at, body, tags and tags[0], url, tags, attributes=attributes)


EXPECTED = {
    "wordpress": article(
        "https://post.example/?p=41", "Crews’ strike ends & ferries sail",
        "Nine days on, it is over ⛴\nThe café reopens.", "https://post.example/2026/03/strike/",
        ("Ports & Ferries", "unions"), "https://post.example/uploads/quay.jpg", "Zoë Marsh",
    ),
    "ghost": article(
        "65e2f0c1a9b8", "Why 3 < 5 at AT&T", "One\nTwo, at AT&T", "https://notes.example/sum/",
        ("Business",), "https://notes.example/images/sum.png", "Ines Roy",
    ),
    "drupal": article(
        "112 at https://town.example", "Bridge closes", "For a week.", "https://town.example/news/bridge?lang=en&copy=1",
        None, "https://town.example/sites/default/files/bridge.jpg?itok=a&h=b", "editor",
    ),
    "media": article(
        "7781", "Storm hits", "Roads shut.", "https://site.example/weather/storm",
        ("Weather",), "https://cdn.example/storm-460", "Ann Lee, Bo Chan",
    ),
    "podcast": article(
        "c1f7-12", "12: The pilots", "Who steers the big ships?", None, None, "https://cdn.example/12.jpg", "Sam Host"
    ),
    "rdf-latin1": article(
        "https://blatt.example/1", "Fähre fährt wieder", "Große Freude.", "https://blatt.example/faehre",
        ("Verkehr",), None, "Jörg Weiß", published_at=None,
    ),
    "atom": article(
        "tag:log.example,2026:9", "The <b> element", "Bold & plain.\nWrite <b>.", "https://site.example/blog/b",
        ("The web",), "https://site.example/blog/b.png", "Kim Oar",
    ),
}  # fmt: skip


def read(body, charset=""):
    found = read_feed(body, charset, BASE)
    return [entry.article for entry in found.entries], found.notes


@pytest.mark.parametrize("name", EXPECTED)
def test_feeds_as_publishing_systems_write_them(name):
    body = (SAMPLES / f"{name}.xml").read_bytes()
    assert read(body) == read(b"\n\n" + body) == ([EXPECTED[name]], [])


@pytest.mark.parametrize("name", EXPECTED)
def test_a_plugins_output_after_the_feed_changes_no_article(name):
    articles, (note,) = read((SAMPLES / f"{name}.xml").read_bytes() + b"<b>Warning</b>: no cache")
    assert articles == [EXPECTED[name]]
    assert "not well-formed" in note


@pytest.mark.parametrize("is_in_header", [True, False])
@pytest.mark.parametrize(
    ("encoding", "title"),
    [("windows-1251", "Паром"), ("shift_jis", "フェリー"), ("windows-1252", "“€5”"), ("utf-16", "Fähre")],
)
def test_encodings(rss, encoding, title, is_in_header):
    declaration = "" if is_in_header else f'<?xml version="1.0" encoding="{encoding}"?>'
    body = (declaration + rss(a=f"<title>{title}</title>").decode()).encode(encoding)
    assert read(body, encoding if is_in_header else "") == ([Article("a", title)], [])


def test_the_id_is_the_guid_as_written_or_else_the_link(rss):
    articles, _ = read(
        rss(
            "<title>A</title><link>../a?utm_source=rss&amp;p=1</link>",
            "<title>B</title><guid>https://site.example/b</guid>",
            "<title>C</title><guid>17</guid>",
        )
    )
    assert [(each.article_id, each.url) for each in articles] == [
        ("https://site.example/a?utm_source=rss&p=1", "https://site.example/a?p=1"),
        ("https://site.example/b", "https://site.example/b"),
        ("17", None),
    ]


@pytest.mark.parametrize("link", ["javascript:void(0)", "data:image/gif;base64,R0lG", "http://[oops", "mailto:a@b.c"])
def test_only_links_to_the_web_are_kept(rss, link):
    body = rss(a=f'<title>A</title><link>{link}</link><enclosure type="image/png" url="{link}"/>')
    assert read(body)[0] == [Article("a", "A")]


@pytest.mark.parametrize(
    ("written", "name"),
    [("a@post.media (Al Bo)", "Al Bo"), ("Al Bo &lt;a@post.online&gt;", "Al Bo"), ("a@mail.harbour.media", None)],
)
def test_an_authors_address_is_left_out(rss, written, name):
    ((found,), _) = read(rss(a=f"<title>A</title><author>{written}</author>"))
    assert found.attributes == (name and {"author": name})


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("<guid>x</guid>", "it has no title"),
        ("<title>X</title>", "it has no guid"),
        (f"<title>X</title><guid>{'x' * 513}</guid>", "longer than 512"),
        ("<title>X</title><guid>a</guid>", "an earlier entry has its id"),
        ("<title>X</title><guid>x</guid><authors>Al</authors>", "its elements"),
    ],
)
def test_a_bad_entry_costs_no_other(rss, item, cause):
    articles, (note,) = read(rss("<guid>a</guid><title>A</title>", item, b="<title>B</title>"))
    assert articles == [Article("a", "A"), Article("b", "B")]
    assert note.startswith("entry 2")
    assert cause in note


def test_bad_characters_cost_no_entry(rss):
    articles, _ = read(rss(a="<title>Q&A \x0b&#xD83D;&#xDE00; &#99999999;&nbsp;x</title>", b="<title>B</title>"))
    assert [each.title for each in articles] == ["Q&A 😀 \N{REPLACEMENT CHARACTER} x", "B"]


def test_an_entry_that_is_cut_short_is_left_out(rss):
    whole = rss(a="<title>A</title>", b="<title>B</title><description>Long</description>")
    found = read_feed(whole[: whole.index(b"ong")], "", BASE)
    assert ([entry.article for entry in found.entries], found.is_whole) == ([Article("a", "A")], False)


def test_long_fields_are_cut_to_fit_a_record(rss):
    tags = "".join(f"<category>{number}{'😀' * 300}</category>" for number in range(120))
    long = "😀" * 200_000
    ((found,), _) = read(rss(a=f"<title>{long}</title><description>{long}</description>{tags}"))
    assert decode(msgspec.json.encode(found), Article) == found


def test_entries_and_messages_are_bounded(rss, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ENTRIES", 30)
    _, notes = read(rss(*["<guid>x</guid>"] * 40))
    assert (len(notes), notes[0]) == (6, "only the first 30 of 40 entries are read")


@pytest.mark.parametrize("body", [b"", b"<html><body>Log in</body></html>", b'{"items": []}', bytes(range(256))])
def test_what_is_no_feed_is_refused(body):
    with pytest.raises(FeedError):
        asyncio.run(read_apart(body, "", BASE, 60))


def test_a_feed_cannot_name_a_local_file(rss, tmp_path):
    (tmp_path / "text").write_text("private")
    doctype = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{(tmp_path / "text").as_uri()}">]>'.encode()
    assert "private" not in str(read(doctype + rss(a="<title>A &x;</title>")))
    with pytest.raises(FeedError):
        read(bytes(SAMPLES / "atom.xml"))


def test_a_feed_that_takes_long_to_parse_is_given_up(rss):
    with pytest.raises(FeedError, match="not parsed within"):
        asyncio.run(read_apart(rss(a=f"<author>{'a' * 2_000_000}</author>"), "", BASE, 1))


@pytest.mark.parametrize(
    "written",
    [
        "Mon, 02 Mar 2026 08:30:00 CEST",
        "Mo, 02 Mar 26 07:30:00 +01:00",
        "Mon, 02 Mar 2026 07:30:00 GMT+0100",
        "Sun, 01 Mar 2026 22:30:00 -0800 (PST)",
        "Mon, 02 Mar 2026 07:30:00 GMT +0100",
        "Mon, 02 Mar 2026 07:30:00 CET+01:00",
        "2026-03-02 07:30:00 +0100 CET",
        "March 2, 2026 12:30 PM +0600",
        "02-MAR-2026 06:30",
        "March 2, 2026 1:30 AM EST",
        "2026-03-02 06:30:00",
        "2026-03-02T12:00:00.000+05:30",
    ],
)
def test_dates(written):
    notes = []
    assert (seconds_of(written, notes), notes) == (MONDAY, [])


@pytest.mark.parametrize(
    "written", ["03/02/2026 - 10:00", "yesterday", "2 March", "Thu, 01 Jan 1970 00:00:00 GMT", "2099-01-01T00:00:00Z"]
)
def test_a_doubtful_date_is_reported_and_not_guessed(rss, written):
    articles, (note,) = read(rss(a=f"<title>A</title><pubDate>{written}</pubDate>"))
    assert articles == [Article("a", "A")]
    assert written in note


def test_a_parser_that_cannot_start_is_one_polls_failure(rss, monkeypatch):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    with pytest.raises(FeedError, match="could not be started"):
        asyncio.run(read_apart(rss(), "", BASE, 60))


@pytest.mark.parametrize("prefix", ["media", "itunes"])
def test_a_keyword_is_not_the_section_of_an_entry_that_has_a_category(rss, prefix):
    keywords = f"<{prefix}:keywords>quay, crane</{prefix}:keywords>"
    (entry,) = read_feed(rss(a=f"<title>A</title>{keywords}<category>News</category>"), "", BASE).entries
    assert (entry.article.section, entry.article.tags) == ("News", ("News", "quay", "crane"))
