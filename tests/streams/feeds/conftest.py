import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Site(ThreadingHTTPServer):
    """`pages` holds, by path, a body or a function of the request."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.closing = {}, [], threading.Event()

    def page(self, path, page):
        self.pages[path] = page
        return self.url + path


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        page = self.server.pages.get(self.path.partition("?")[0], lambda request: request.answer(status=404))
        with contextlib.suppress(OSError):
            page(self) if callable(page) else self.answer(page)

    def answer(self, body=b"", headers=(), status=200):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def start_site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with contextlib.ExitStack() as stack:

        def start(tls=None):
            site = stack.enter_context(Site(tls))
            threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(site.shutdown)
            stack.callback(site.closing.set)
            return site

        yield start


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def rss():
    """`rss(a="<title>A</title>")` is a feed with one item, whose guid is `a`."""

    def feed(*items, **by_guid):
        items += tuple(f"<guid>{guid}</guid>{inner}" for guid, inner in by_guid.items())
        inside = "".join(f"<item>{item}</item>" for item in items)
        return f'<rss version="2.0"><channel>{inside}</channel></rss>'.encode()

    return feed
