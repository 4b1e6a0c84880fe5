"""`login` against a real OAuth server, with urllib as the browser."""

import sys
import urllib.request

import pytest

import toolberth
from support import ROOT, serving

browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture(scope="module")
def origin():
    with serving(sys.executable, ROOT / "tests/sign_in/server.py") as origin:
        yield origin


@pytest.fixture
def host(open_host, origin):
    return open_host(servers={"locked": {"url": f"{origin}/mcp"}})


def test_login_and_logout(wait, host):
    with pytest.raises(toolberth.NeedsSignInError):
        wait(host.list_tools("locked"))
    wait(host.login("locked", open_url=lambda url: bool(browser.open(url).read())))
    assert wait(host.list_tools("locked"))
    wait(host.logout("locked"))
    with pytest.raises(toolberth.NeedsSignInError):
        wait(host.list_tools("locked"))


def test_an_opener_may_return_where_the_browser_ended(wait, open_host, origin):
    def open_url(url):
        with pytest.raises(urllib.error.HTTPError) as refused_redirect:
            browser.open(url)
        return refused_redirect.value.headers["Location"]

    host = open_host(servers={"locked": {"url": f"{origin}/mcp", "oauth": {"redirect_uri": "myapp://callback"}}})
    wait(host.login("locked", open_url=open_url))
    assert wait(host.list_tools("locked"))


def test_an_opener_that_raises_ends_the_sign_in(wait, host):
    with pytest.raises(ZeroDivisionError):
        wait(host.login("locked", open_url=lambda url: 1 / 0))
