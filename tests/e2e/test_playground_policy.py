"""How the page at / is served. This needs no browser."""

import re


def test_the_policy_allows_no_other_origin(daemon):
    reply = daemon.request("GET", "/")
    assert reply.content().startswith(b"<!doctype html>")
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    policy = dict(each.split(" ", 1) for each in
                  reply.headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == "'none'"
    for source in " ".join(policy.values()).split():
        assert re.fullmatch(r"'none'|'self'|'sha256-\S+'|blob:|data:", source)
