"""The site's HTML. Every text goes through `escape`."""

from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote, urlencode

from examples.newspaper.recommender import Box
from examples.newspaper.sessions import Session
from examples.newspaper.stories import Story

Stories = Mapping[str, Story]
STYLE = Path(__file__).with_name("style.css").read_text()


def front_page(session: Session, stories: Stories, top: Box, most_read: Box) -> str:
    aside = f'<aside id="most-read"><h2>Most read</h2>{_teasers(stories, most_read)}</aside>'
    main = f'<section id="front">{_teasers(stories, top)}</section>{aside if most_read.reasons else ""}'
    return _page(session, "Front page", f'<div class="columns">{main}</div>')


def story_page(session: Session, stories: Stories, story: Story, read_next: Box) -> str:
    is_open = session.name or not story.premium
    body = f"<p>{escape(story.body)}</p>" if is_open else '<p class="notice">Log in to read this story.</p>'
    main = f'<article class="story">{_kicker(story)}<h1>{escape(story.title)}</h1>{body}</article>'
    if read_next.reasons:
        main += f'<section id="read-next"><h2>Read next</h2>{_teasers(stories, read_next)}</section>'
    return _page(session, story.title, main)


def sections_page(session: Session, sections: Iterable[str], choices: Mapping[str, str]) -> str:
    rows = "".join(
        f'<form method="post" action="/sections" aria-label="{escape(section)}"><b>{escape(section)}</b>'
        f'<input type="hidden" name="section" value="{escape(section)}">'
        f"{_toggle('follow', choices.get(section))}{_toggle('mute', choices.get(section))}</form>"
        for section in sections
    )
    lead = "<p>Follow a section to see more of it, or mute it to see none.</p>"
    return _page(session, "Your sections", f'<div class="story"><h1>Your sections</h1>{lead}{rows}</div>')


def notice_page(session: Session, text: str) -> str:
    return _page(session, text, f'<p class="notice">{escape(text)}</p>')


def _toggle(choice: str, current: str | None) -> str:
    value, pressed = ("neither", "true") if choice == current else (choice, "false")
    return f'<button name="choice" value="{value}" aria-pressed="{pressed}">{choice.title()}</button>'


def _kicker(story: Story) -> str:
    badge = '<span class="premium">Subscribers</span>' if story.premium else ""
    return f'<p class="kicker"><span class="section">{escape(story.section)}</span>{badge}</p>'


def _teasers(stories: Stories, box: Box) -> str:
    query = f"?{urlencode({'from': box.request_id})}" if box.request_id else ""
    return "".join(_teaser(stories[story_id], query, reason) for story_id, reason in box.reasons.items())


def _teaser(story: Story, query: str, reason: str) -> str:
    link = f'<a href="/stories/{quote(story.id)}{query}">{escape(story.title)}</a>'
    summary = "" if story.premium else f'<p class="summary">{escape(story.body)}</p>'
    return f'<article>{_kicker(story)}<h3>{link}</h3>{summary}<p class="reason">{escape(reason)}</p></article>'


def _account(session: Session) -> str:
    if session.name:
        return f'<form method="post" action="/logout">{escape(session.name)} <button>Log out</button></form>'
    return (
        '<form method="post" action="/login"><input name="name" aria-label="Any name" placeholder="Any name" '
        'maxlength="40" required> <button>Log in</button></form>'
    )


def _page(session: Session, title: str, main: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · The Harbour Post</title>
<link rel="stylesheet" href="/style.css">
<header>
  <a class="masthead" href="/">The Harbour Post</a>
  <nav><a href="/">Front page</a> <a href="/sections">Your sections</a> {_account(session)}</nav>
</header>
<main>{main}</main>
<footer>An example for Tidings. Every story is invented.</footer>
</html>"""
