import gzip
import tracemalloc
import zlib

import brotli
import pytest

from corpusmith.core.content_coding import zstd
from corpusmith.core.outcomes import PageError
from corpusmith.page.download import MAX_PAGE_BYTES, Download
from corpusmith.page.links import LinkMemory
from corpusmith.page.parsing import MainText, parse, texts_of
from tests.support.pages import article, prose

URL = "http://a.test/folder/page?x=1"
PAGE = article(1).encode()
CZECH = (
    "Příliš žluťoučký kůň se včera večer vrátil z pastvy a šťastně se uložil ke spánku. Hospodář mu přinesl čerstvé "
    "seno, protože věděl, že zítra je čeká těžká práce v lese. Děti se na něj přišly podívat ještě před večeří."
)
COMPRESSORS = {
    "gzip": gzip.compress,
    "x-gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda body: zlib.compress(body, wbits=-15),
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
    "gzip, zstd": lambda body: zstd.compress(gzip.compress(body)),
}


def parsed(html, **download):
    return parse(Download(URL, html.encode(), **download), LinkMemory())


def refusal(body, **download):
    with pytest.raises(PageError) as caught:
        parse(Download(URL, body, **download))
    return caught.value.outcome


def test_title_and_text_come_without_menus_and_scripts():
    page = parsed(article(1, ["/a"], title=" A\n& b ", body="<script>var x</script><svg><title>Icon</title></svg>"))
    assert (page.title, texts_of([page])) == ("A & b", [MainText(prose(1), "en", ("", "", ""))])


def test_blocks_stay_apart_and_inline_parts_are_joined():
    first, second, third = prose(1)
    html = f"<article>{first}<div><h4>Head</h4></div><p>un<b>broken</b> {second}</p><p>{third}</p></article>"
    assert texts_of([parsed(html)])[0].paragraphs == [first, "Head", f"unbroken {second}", third]


def test_links_come_from_anchors_areas_frames_and_refresh_each_once():
    html = """<meta http-equiv="Refresh" content="0; URL='/fresh'"><link rel=stylesheet href=s.css>
        <a href="next#a">x</a><a href=" next#b ">x</a><a href="?x=2&amp;y">x</a><a href="../up">x</a><img src=i.png>
        <map><area href="//b.test/area"></map><iframe src="/inner"></iframe><!-- <a href="/comment"> -->"""
    own = ["fresh", "folder/next", "folder/page?x=2&y", "up", "inner"]
    assert sorted(parsed(html).links) == sorted([*(f"http://a.test/{path}" for path in own), "http://b.test/area"])
    assert parsed('<frameset><frame src="left"></frameset>').links == ["http://a.test/folder/left"]


def test_links_are_resolved_against_the_base_element():
    html = '<base href="https://b.test/x/y"><a href="z">x</a><a href="/r">x</a><a href="?q">x</a>'
    assert parsed(html).links == ["https://b.test/x/z", "https://b.test/r", "https://b.test/x/y?q"]


def test_bad_links_do_not_hide_a_good_one():
    html = '<a href="http://[oops">x</a><a href="http://">x</a><a href>x</a><a href="tel:1">x</a><a href="/good">x</a>'
    assert set(parsed(html).links) - {URL} == {"http://a.test/good"}


def test_a_query_is_sent_in_the_pages_own_charset():
    download = Download(URL, '<a href="/č?č">x</a>'.encode("cp1250"), "text/html; charset=windows-1250")
    assert parse(download, LinkMemory()).links == ["http://a.test/%C4%8D?%E8"]


@pytest.mark.parametrize(
    ("encoding", "content_type", "head"),
    [
        ("cp1250", "text/html; charset=windows-1250", ""),
        ("iso8859-2", 'Text/HTML;Charset="ISO-8859-2"', '<meta charset="utf-8">'),
        ("iso8859-2", "text/html", '<meta charset="iso-8859-2">'),
        ("cp1250", "text/html", '<meta http-equiv="Content-Type" content="text/html; charset=windows-1250">'),
        ("cp1250", "text/html", ""),
        ("iso8859-2", "text/html", ""),
        ("utf-8", "", ""),
        ("utf-8", "text/html; charset=nonsense", ""),
        ("utf-8-sig", "text/html; charset=windows-1250", ""),
        ("utf-16", "text/html", ""),
    ],
)
def test_the_charset_comes_from_bom_header_meta_or_the_bytes(encoding, content_type, head):
    html = article(1, title="Kůň", paragraphs=[CZECH], head=head)
    page = parse(Download(URL, html.encode(encoding), content_type))
    assert (page.title, texts_of([page])[0].paragraphs, page.source.decode()) == ("Kůň", [CZECH], html)


@pytest.mark.parametrize("coding", COMPRESSORS)
def test_compression_is_undone_and_half_a_stream_is_noticed(coding):
    body = COMPRESSORS[coding](PAGE)
    assert parse(Download(URL, body, content_encoding=coding)).source == PAGE
    assert refusal(body[: len(body) // 2], content_encoding=coding) == "cut-short"


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_several_streams_in_a_row_are_one_body(coding):
    body = COMPRESSORS[coding](PAGE[:100]) + COMPRESSORS[coding](PAGE[100:])
    assert parse(Download(URL, body, content_encoding=coding)).source == PAGE


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_200_mb_of_spaces_are_refused_without_being_unpacked(coding):
    packer = {"gzip": zlib.compressobj(1, wbits=31), "br": brotli.Compressor(quality=1), "zstd": zstd.ZstdCompressor()}[
        coding
    ]
    pack, finish = (packer.process, packer.finish) if coding == "br" else (packer.compress, packer.flush)
    body = b"".join(pack(b" " * 10**6) for _ in range(200)) + finish()
    tracemalloc.start()
    try:
        assert refusal(body, content_encoding=coding) == "too-large"
        assert tracemalloc.get_traced_memory()[1] < 6 * MAX_PAGE_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("body", [b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_binary_data_sent_as_html_is_no_page(body):
    assert refusal(body) == "media-type"


def test_plain_text_is_unwrapped_and_its_markup_is_text():
    lines = [
        "The first line of this paragraph is just about as long as",
        "the second, which ends it.",
        "",
        "<a href=/x>",
    ]
    page = parsed("\r\n".join(lines), content_type="text/plain")
    assert (texts_of([page])[0].paragraphs, page.links) == ([" ".join(lines[:2]), "<a href=/x>"], ())


@pytest.mark.parametrize(
    ("head", "headers", "noindex", "nofollow"),
    [
        ('<meta name="robots" content="index, follow">', [], False, False),
        ('<meta name="ROBOTS" content="NoIndex,NoFollow">', [], True, True),
        ('<meta name="corpusmith" content="none">', [], True, True),
        ('<meta name="otherbot" content="noindex">', [], False, False),
        ('<meta name="robots" content="max-image-preview: none">', [], False, False),
        ('<meta name="robots" content="all">', ["noarchive", "nofollow"], False, True),
        ("", ["otherbot: noindex, nofollow"], False, False),
        ("", ["otherbot: nofollow, corpusmith: noindex"], True, False),
        ("", ["unavailable_after: 25 Jun 2010 15:00:00 PST, noindex"], True, False),
    ],
)
def test_only_directives_meant_for_us_count(head, headers, noindex, nofollow):
    directives = parsed(article(1, head=head), robots_tags=tuple(headers)).directives
    assert (directives.noindex, directives.nofollow) == (noindex, nofollow)


def test_a_page_of_countless_lines_is_refused_before_it_fills_the_memory():
    with pytest.raises(PageError, match="over 200,000 blocks"):
        parsed("a<br>" * 200_010)


def test_frames_lead_to_their_pages():
    assert parsed('<frameset><frame src="/menu"><frame src="text"></frameset>').links == [
        "http://a.test/menu",
        "http://a.test/folder/text",
    ]


def test_remembered_references_are_resolved_anew_where_the_base_matters():
    references = ["/root", "near", "../up", "?page=2", "#top", "//b.test/", "http:odd", "http://c.test/", "no:thing"]
    html = article(1, references).encode()
    urls = [URL, "http://a.test/folder/other", "http://a.test/else/where/", "https://a.test/folder/page", URL]
    shared = LinkMemory()

    for url in urls:
        assert parse(Download(url, html), shared).links == parse(Download(url, html), LinkMemory()).links


def test_stray_spaces_in_one_link_do_not_change_another():
    page = parsed('<a href="a.html&nbsp;">1</a><a href="b.html #x">2</a><a href="a.html">3</a><a href="b.html">4</a>')

    assert page.links == ["http://a.test/folder/a.html", "http://a.test/folder/b.html"]


def test_comparisons_in_a_script_are_no_nesting():
    assert parsed(f"<title>Fine</title><script>{'if(a<i.length&&c<b)f();' * 6000}</script>").title == "Fine"
