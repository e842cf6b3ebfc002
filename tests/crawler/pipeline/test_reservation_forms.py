"""Each form in which a publisher reserves a page or a document."""

import json
import zlib
from io import BytesIO

import pytest
from pypdf import PdfWriter

from corpusmith.fetch.robots import RobotsRules
from corpusmith.fetch.tdmrep import is_reserved
from corpusmith.page.directives import read_directives
from corpusmith.page.download import PDF, Download
from corpusmith.page.parsing import parse
from tests.support.examples import report
from tests.support.pages import article
from tests.support.web import Reply

URL = "http://a.test/news/1"
TDM = "http://www.w3.org/ns/tdmrep/"


def pdf_with(description: str, codec: str = "utf-8") -> bytes:
    writer, file = PdfWriter(clone_from=BytesIO(report("pdf"))), BytesIO()
    writer.xmp_metadata = (
        '<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description {description}'
        '</rdf:Description></rdf:RDF></x:xmpmeta>\n<?xpacket end="w"?>\0\0'
    ).encode(codec)
    writer.write(file)
    return file.getvalue()


def reservation_of(pdf: bytes, **known: object) -> str | None:
    return parse(Download(URL, pdf, PDF, **known), with_documents=True).directives.reservation


RESERVING_XMP = f'xmlns:tdm="{TDM}"><tdm:reservation>1</tdm:reservation>'


@pytest.mark.parametrize(
    ("statement", "reserves"),
    [
        *((text, True) for text in ("train-ai=n", "search=y,train-ai=n;since=2026", "search=yes, ai-train=no")),
        *((text, True) for text in ("AI-Train = No", 'train-ai="n"', "ai-train=n", "search=yes; ai-train=no")),
        *((text, True) for text in ("bots=n", "all=n, search=y", "train-ai=y, train-genai=n")),
        *((text, False) for text in ("train-ai=y", "ai-train=yes, ai-input=no", "search=n", "bots=n, train-ai=y")),
        *((text, False) for text in ("x-train-ai=n", "train-ai=nothing", "train-ai", "")),
    ],
)
def test_a_statement_means_the_same_wherever_it_stands(statement, reserves):
    expected = "content-signal" if reserves else None
    assert read_directives(Download(URL, b"", usage_headers=("search=y", statement)), {}).reservation == expected
    for field in ("Content-Signal", "Content-Usage"):
        assert read_directives(Download(URL, b""), {field.lower(): [statement]}).reservation == expected
        for text in (f"User-agent: *\n{field}: {statement}", f"{field}: {statement}\n\nUser-agent: *\nAllow: /"):
            rules = RobotsRules(text.encode())
            assert (rules.allows_training(URL), rules.reserves_all(URL)) == (not reserves, reserves)


@pytest.mark.parametrize(
    ("lines", "reserves"),
    [
        ("Content-Signal: ai-train=no", True),
        ("Content-Signal: ai-train=no|User-agent: corpusmith|Disallow: /x", True),
        ("Content-Signal: ai-train=no|User-agent: *|Content-Usage: train-ai=y", True),
        ("Content-Signal: ai-train=no|User-agent: corpusmith|Content-Signal: ai-train=yes", False),
        ("# Content-Signal: ai-train=no|User-agent: *", False),
        ("User-agent: *|Content-Usage: train-ai=n|Content-Usage: /news/ train-ai=y", False),
        ("User-agent: *|Content-Usage: /news/\ttrain-ai=n|Content-Usage: train-ai=y", True),
        ("User-agent: *|Content-Usage: /news/ train-ai=n|Content-Usage: /news/ train-ai=y", True),
        ("User-agent: *|Content-Usage: /*/1$ train-ai=n", True),
        ("User-agent: *|Content-Usage: /shop/ train-ai=n", False),
        ("User-agent: otherbot|Content-Usage: train-ai=n|User-agent: *|Allow: /", False),
    ],
)
def test_the_group_and_the_longest_path_decide_in_robots_txt(lines, reserves):
    assert RobotsRules(lines.replace("|", "\n").encode()).allows_training(URL) != reserves


def test_a_header_that_allows_training_lifts_no_reservation():
    download = Download(URL, b"", usage_headers=("train-ai=y",), reservation="content-signal")
    assert read_directives(download, {}).reservation == "content-signal"


@pytest.mark.parametrize("values", [("1, 1",), ("0", "1"), ('"1"',), ("true",)])
def test_a_tdm_header_reserves_when_repeated_or_quoted(values):
    assert read_directives(Download(URL, b"", tdm_headers=values), {}).reservation == "tdm-reserved"


@pytest.mark.parametrize("rule", [{"location": "https://a.test/news/"}, {"location": "news/*"}, {"location": "*"}, {}])
def test_tdmrep_json_reserves_however_it_writes_its_location(rule):
    file = zlib.compress(json.dumps(rule | {"tdm-reservation": 1}).encode())
    assert is_reserved(file, URL)
    assert is_reserved(file, "http://a.test/shop/news/") == ("news" not in str(rule))


@pytest.mark.parametrize(
    "description",
    [
        RESERVING_XMP,
        f'xmlns:t="{TDM}" t:reservation="1">',
        'xmlns:tdm="http://www.w3.org/ns/tdmrep#"><tdm:reservation>\n 1\n</tdm:reservation>',
        f'xmlns:tdm="{TDM}"><x:title>Salt & pepper</x:title><tdm:reservation>1</tdm:reservation>',
    ],
)
@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_pdf_is_reserved_by_its_xmp(description, codec):
    assert reservation_of(pdf_with(description, codec), tdm_headers=("0",)) == "tdm-reserved"


def test_a_flaw_that_spares_a_pdfs_text_spares_its_reservation():
    pdf = pdf_with(RESERVING_XMP)
    assert reservation_of(pdf[: pdf.rindex(b"startxref")]) == "tdm-reserved"
    assert reservation_of(pdf[: pdf.rindex(b"%%EOF")]) == "tdm-reserved"
    assert reservation_of(b"/Info 7 /X".join(pdf.rsplit(b"/Info", 1))) == "tdm-reserved"


def test_a_pdf_may_lift_the_sites_reservation_and_a_like_name_means_nothing():
    assert reservation_of(pdf_with(f'xmlns:tdm="{TDM}" tdm:reservation="0">'), reserved_by_tdm_file=True) is None
    assert reservation_of(pdf_with('xmlns:hotel="urn:hotel" hotel:reservation="1">')) is None


def test_a_crawl_and_a_corpus_made_from_its_warc_honour_each_form(site, new_crawler):
    crawler, rebuilt = new_crawler(), new_crawler()
    site.robots("Content-Usage: /above train-ai=n\n\nUser-agent: *\nContent-Usage: /usage train-ai=n\n")
    site["/signal-header"] = Reply(article(1), headers={"Content-Signal": "search=yes, ai-train=no"})
    site["/header"] = Reply(article(2), headers={"content-usage": "train-ai=n"})
    site["/report.pdf"] = Reply(pdf_with(RESERVING_XMP), content_type=PDF)
    signalled = [site.page("/above"), site.page("/usage"), site.url("/signal-header"), site.url("/header")]
    expected = dict.fromkeys(signalled, "content-signal") | {site.url("/report.pdf"): "tdm-reserved"}
    expected[site.page("/", expected)] = "stored"

    crawler.crawl(site.url(), KeepWARC="on", Documents="on")
    rebuilt.run("reprocess", crawler.folder / "WARC", "--to", rebuilt.folder, "--workers", 1, "--documents", "on")

    assert {url: crawler.outcome(url) for url in expected} == expected
    assert {url: rebuilt.outcome(url) for url in expected} == expected
