"""The site's routes, as a WSGI application. Readers get their pages whether or not Tidings answers."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIEnvironment

from examples.newspaper import pages
from examples.newspaper.recommender import PLACEMENTS, Box, Recommender, TidingsDownError
from examples.newspaper.sessions import Session, Sessions
from examples.newspaper.stories import Story

COOKIE = "harbour_session"
_LONGEST_FORM, _LONGEST_NAME, _LONGEST_ID = 4096, 40, 512


@dataclass
class Answer:
    session: Session
    html: str = ""
    status: HTTPStatus = HTTPStatus.OK
    location: str = ""


class Site:
    def __init__(self, stories: Mapping[str, Story], recommender: Recommender) -> None:
        self._stories, self._recommender = stories, recommender
        self._sections = sorted({story.section for story in stories.values()})
        self._sessions = Sessions()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/style.css":
            start_response("200 OK", [("Content-Type", "text/css")])
            return [pages.STYLE.encode()]
        cookie = SimpleCookie(environ.get("HTTP_COOKIE", "")).get(COOKIE)
        session = self._sessions.resume(cookie.value if cookie else "")
        answer = self._route(session, environ["REQUEST_METHOD"], environ["PATH_INFO"], _fields(environ))
        headers = [
            ("Content-Type", "text/html; charset=utf-8"),
            ("Cache-Control", "private, no-store"),
            *([("Location", answer.location)] if answer.location else []),
        ]
        if not cookie or cookie.value != answer.session.token:
            headers.append(("Set-Cookie", f"{COOKIE}={answer.session.token}; Path=/; HttpOnly; SameSite=Lax"))
        start_response(f"{answer.status.value} {answer.status.phrase}", headers)
        return [answer.html.encode()]

    def _route(self, session: Session, method: str, path: str, fields: dict[str, str]) -> Answer:
        try:
            match method, path.strip("/").split("/"):
                case "GET", [""]:
                    return self._front_page(session)
                case "GET", ["stories", story_id] if story_id in self._stories:
                    return self._story_page(session, self._stories[story_id], fields.get("from", ""))
                case "POST", ["login"]:
                    return self._log_in(session, fields.get("name", ""))
                case "POST", ["logout"]:
                    return self._log_out(session)
                case "GET", ["sections"]:
                    choices = self._recommender.choices(session.reader)
                    return Answer(session, pages.sections_page(session, self._sections, choices))
                case "POST", ["sections"] if fields.get("section") in self._sections:
                    self._recommender.choose(session.reader, fields["section"], fields.get("choice", ""))
                    return _redirect(session, "/sections")
        except TidingsDownError:
            return _notice(session, "Your sections are out of reach. Try again soon.", HTTPStatus.SERVICE_UNAVAILABLE)
        return _notice(session, "There is no such page.", HTTPStatus.NOT_FOUND)

    def _front_page(self, session: Session) -> Answer:
        top, most_read = self._latest(PLACEMENTS["front"]["n"]), Box({})
        with suppress(TidingsDownError):
            top, most_read = map(self._ours, self._recommender.page(session.reader, ["front", "most-read"]))
            self._recommender.report(session.reader, [top, most_read])
        return Answer(session, pages.front_page(session, self._stories, top, most_read))

    def _story_page(self, session: Session, story: Story, came_from: str) -> Answer:
        read_next = self._latest(PLACEMENTS["read-next"]["n"], but=story)
        with suppress(TidingsDownError):
            (read_next,) = map(self._ours, self._recommender.page(session.reader, ["read-next"], story.id))
            # A story behind the paywall is not read yet, and should still be on offer after the login.
            read = story.id if session.name or not story.premium else None
            self._recommender.report(session.reader, [read_next], read, came_from[:_LONGEST_ID] or None)
        return Answer(session, pages.story_page(session, self._stories, story, read_next))

    def _log_in(self, session: Session, name: str) -> Answer:
        if not (name := name.strip().lower()) or len(name) > _LONGEST_NAME or not name.isprintable():
            return _notice(session, f"Give a name of up to {_LONGEST_NAME} characters.", HTTPStatus.BAD_REQUEST)
        account = self._sessions.start(name, replacing=session)
        with suppress(TidingsDownError):
            # Always the visitor's id, and never `session.reader`, which may be another account's.
            self._recommender.merge(account.reader, session.visitor)
        return _redirect(account, "/")

    def _log_out(self, session: Session) -> Answer:
        """The old visitor id belongs to the account for good, so whoever uses this browser next gets a new one."""
        return _redirect(self._sessions.start(replacing=session), "/")

    def _latest(self, count: int, but: Story | None = None) -> Box:
        """What a box holds when Tidings does not answer."""
        story_ids = [story.id for story in self._stories.values() if story != but]
        return Box(dict.fromkeys(story_ids[:count], ""))

    def _ours(self, box: Box) -> Box:
        """Tidings may know articles that the site does not."""
        return Box({name: reason for name, reason in box.reasons.items() if name in self._stories}, box.request_id)


def _fields(environ: WSGIEnvironment) -> dict[str, str]:
    """Of a posted form, or else of the query string."""
    length = environ.get("CONTENT_LENGTH", "")
    form = environ["wsgi.input"].read(min(int(length), _LONGEST_FORM)) if length.isdecimal() else b""
    return dict(parse_qsl(form.decode(errors="replace") or environ.get("QUERY_STRING", "")))


def _redirect(session: Session, location: str) -> Answer:
    return Answer(session, status=HTTPStatus.SEE_OTHER, location=location)


def _notice(session: Session, text: str, status: HTTPStatus) -> Answer:
    return Answer(session, pages.notice_page(session, text), status)
