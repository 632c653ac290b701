"""imgproxy's URLs pass an SVG through without its scripts."""

from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from imgproxy_site import SignedSite

ROOT = ('<svg xmlns="http://www.w3.org/2000/svg" xmlns:s="http://www.w3.org/2000/svg" '
        'xmlns:l="http://www.w3.org/1999/xlink" width="4" height="2">{}</svg>')
ENTITIES = '<!DOCTYPE svg [<!-- ] --><!ENTITY e "java"><!ENTITY e "http:"><!ENTITY f "#a">]>'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with SignedSite(tmp_path_factory.mktemp("svg"), "imgproxy-auto-formats = webp") as daemon:
        yield daemon


def passed(site, text, options="w:100"):
    site.add("a.svg", text.encode())
    return site.get(options, "a.svg", Accept="image/webp")


@pytest.mark.parametrize("before, after", [
    ("<script>run()</script><g/>", "<g/>"),
    ("<s:script href='a.js'/><g/>", "<g/>"),
    ("<script><![CDATA[</script>]]><script/><g></g>run()</script>a", "a"),
    ("<g onload='run()' id='a'\nonClick = \"a>b\"/>", "<g id='a'/>"),
    ("<a l:href='javascript:run()'>a</a>", "<a>a</a>"),
    ("<a href=' &#x4a;ava&#9;\nscript&#0000058;run()'/>", "<a/>"),
    ("<a href='&e;script:run()'/>", "<a/>"),
    ("<use href='data:image/svg+xml,a'/>", "<use/>"),
    ("<a><set attributeName='l:href' to='javascript:run()'/></a>",
     "<a><set to='javascript:run()'/></a>"),
    ("<foreignObject><p>a<iframe srcdoc='a'/></p></foreignObject>",
     "<foreignObject><p>a</p></foreignObject>"),
    ("<?xml-stylesheet href='#a' type='text/xsl'?>", ""),
])
def test_scripts_are_taken_out(site, before, after):
    reply = passed(site, ENTITIES + ROOT.format(before))
    assert reply.content().decode() == ENTITIES + ROOT.format(after)
    assert reply.headers["Content-Type"] == "image/svg+xml"
    assert ElementTree.fromstring(reply.content()).get("width") == "4"


def test_harmless_drawing_is_unchanged(site):
    declaration = '\ufeff<?xml version="1.0" encoding="UTF-8" standalone="no"?>\n'
    text = declaration + ENTITIES + ROOT.format(
        "<!-- <script> --><style><![CDATA[a > b {}]]></style><text>é &lt;script&gt;</text>"
        "<a href='https://example.com/?a&amp;b'><use l:href='&f;'/><use href='b.svg#c:d'/></a>"
        "<image href='data:image/png;base64,AAAA'/><animate attributeName='x' to='1'/>")
    assert passed(site, text).content() == text.encode()


def test_its_size_does_not_count(site):
    text = '<svg width="20000" height="20000"/>'
    assert passed(site, text).content() == text.encode()


@pytest.mark.parametrize("text, cause", [
    ('<!DOCTYPE svg [<!ENTITY a "&#60;script/>">]>' + ROOT.format("&a;"), "DOCTYPE"),
    ('<!DOCTYPE svg [<!ATTLIST svg onload CDATA "run()">]>' + ROOT.format(""), "DOCTYPE"),
    ('<?xml version="1.0" encoding="UTF-7"?>' + ROOT.format(""), "encoding"),
    (ROOT.format("\x1b(B"), "control"), (ROOT.format("<g onload=run()/>"), "well-formed"),
    (ROOT.format("<script>"), "tags")])
def test_doubtful_drawing_is_refused(site, text, cause):
    reply = passed(site, text)
    assert reply.status == 422 and cause in reply.body.decode(), reply


def test_only_raw_keeps_scripts(site):
    text = ROOT.format("<script/>")
    for options in "f:svg", "skp:svg":
        assert passed(site, text, options).content().decode() == ROOT.format("")
    assert passed(site, text, "raw:1").content().decode() == text


def test_requests_that_share_a_fetch_all_get_the_clean_file(site):
    site.add("large.svg", ROOT.format("<g onload='run()'/>" * 100000).encode())
    with ThreadPoolExecutor(8) as pool:
        bodies = set(pool.map(lambda _: site.get("", "large.svg").content(), range(8)))
    assert bodies == {ROOT.format("<g/>" * 100000).encode()}
