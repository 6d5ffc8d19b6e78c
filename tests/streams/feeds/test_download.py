import asyncio
import base64
import gzip
import ssl
import subprocess
import sys
import tracemalloc

import pytest

from streams.feeds.download import download
from streams.feeds.errors import FeedError
from streams.feeds.links import shown
from streams.feeds.settings import Limits


def get(url, **limits):
    return asyncio.run(download(url, {}, Limits(**limits)))


def redirect(to):
    return lambda request: request.answer(headers={"Location": to}, status=302)


@pytest.mark.parametrize("start", [b"", b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_silent_or_dripping_server_is_given_up(site, start):
    def drip(request):
        request.wfile.write(start)
        while not site.closing.wait(0.02):
            request.wfile.write(b"x" if start else b"")

    with pytest.raises(FeedError, match="too slow"):
        get(site.page("/feed", drip), timeout=0.3)


def test_an_endless_feed_is_given_up(site):
    def flood(request):
        request.answer()
        while True:
            request.wfile.write(b" " * 2**16)

    with pytest.raises(FeedError, match="too large"):
        get(site.page("/feed", flood), max_megabytes=1)


def test_a_compressed_feed_is_not_unpacked_beyond_the_limit(site):
    packed = gzip.compress(bytes(100_000_000))
    url = site.page("/feed", lambda request: request.answer(packed, {"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        with pytest.raises(FeedError, match="too large"):
            get(url, max_megabytes=1)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda request: request.answer(status=500), "HTTP 500"),
        (lambda request: request.answer(b"<rss", {"Content-Length": "99"}), "cut short"),
        (lambda request: request.answer(b"<rss/>", {"Content-Encoding": "gzip"}), "compressed|no valid HTTP"),
        (lambda request: request.wfile.write(b"hello\r\n\r\n"), "no valid HTTP"),
        (lambda request: None, "no valid HTTP"),
        (redirect("/feed"), "more than 10 times"),
    ],
)
def test_failures_name_their_cause_and_no_password(site, page, cause):
    with pytest.raises(FeedError, match=cause) as raised:
        get(site.page("/feed", page).replace("//", "//ada:hunter2@") + "?key=hunter2")
    assert "hunter2" not in str(raised.value)


def test_a_request_to_wait_is_passed_on(site):
    with pytest.raises(FeedError) as raised:
        get(site.page("/feed", lambda request: request.answer(headers={"Retry-After": "120"}, status=429)))
    assert raised.value.retry_after == 120


def test_files_are_not_read(site, rss, tmp_path):
    (path := tmp_path / "feed.xml").write_bytes(rss())
    for url in (str(path), path.as_uri(), site.page("/feed", redirect(path.as_uri()))):
        with pytest.raises(FeedError, match="not an http"):
            get(url)


def test_a_login_goes_to_its_own_host_only(site, start_site):
    other = start_site()
    url = site.page("/old", redirect(other.page("/new", b"feed") + "?token=1"))
    assert get(url.replace("//", "//ada:5€%40@")).base == f"{other.url}/new"
    assert site.requests[0]["Authorization"] == f"Basic {base64.b64encode('ada:5€@'.encode()).decode()}"
    assert "Authorization" not in other.requests[0]


def test_a_proxy_is_used(site, start_site, monkeypatch):
    proxy = start_site()
    proxy.pages[f"{site.url}/feed"] = b"by proxy"
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert get(f"{site.url}/feed").body == b"by proxy"


def test_tls_is_checked_and_never_given_up(site, start_site, rss, tmp_path, cli_env):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=site -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key", "-out", "crt"], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "crt", tmp_path / "key")
    secure = start_site(tls)
    up = site.page("/up", redirect(secure.page("/feed", rss(a="<title>A</title>"))))
    down = secure.page("/down", redirect(site.page("/feed", rss())))
    with pytest.raises(FeedError, match="not trusted"):
        get(up)

    trusting = cli_env | {"SSL_CERT_FILE": str(tmp_path / "crt")}
    command = [sys.executable, "-m", "tidings", "poll", "--once", up, down]
    done = subprocess.run(command, env=trusting, capture_output=True, text=True, timeout=120)
    assert done.stdout.startswith(f"{up}: 1 new")
    assert done.stderr == f"{down}: redirects from https to http, which is not followed\n"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ada:hunter2@site.example/feed", "https://***@site.example/feed"),
        ("https://ada:hun/t@e#r2@site.example/feed", "https://***@site.example/feed"),
        ("ada:hunter2@site.example", "***@site.example"),
        ("https://hunter2@site.example/", "https://***@site.example/"),
        ("https://site.example/?feed=rss2&api_key=hunter2", "https://site.example/?feed=rss2&api_key=***"),
        ("https://site.example/feed/@ada", "https://site.example/feed/@ada"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, expected):
    assert shown(url) == expected
