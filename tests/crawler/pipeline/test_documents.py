import json

from warcio import ArchiveIterator

from corpusmith import Corpus
from tests.support.examples import DOCUMENT_TYPES, report
from tests.support.pages import article
from tests.support.web import Reply

DECLARING = """<meta property=article:published_time content=2026-04-03T10:00>
<meta name=author content='Desk, "desk@paper.cz"'><link rel=license href=/terms>"""


def test_date_author_and_licence_reach_info_and_exports(crawler, site):
    site["/"] = article("a", ["/plain"]).replace("<title>", f"{DECLARING}<title>")
    site.page("/plain")
    crawler.crawl(site.url())
    declared = ["2026-04-03", 'Desk, "desk@paper.cz"', site.url("/terms")]
    lines = (crawler.folder / "INFO/info001.txt").read_text().splitlines()
    assert [line.split("\t")[14:] for line in lines] == [declared, ["-"] * 3]
    assert [[page.published, page.author, page.licence] for page in crawler.corpus()] == [declared, [None] * 3]
    first = json.loads(crawler.run("export", crawler.folder, "-o", "-").out.splitlines()[0])
    assert [first["published"], first["author"], first["licence"]] == declared
    masked = crawler.run("export", crawler.folder, "-o", "-", "--format", "prevertical", "--mask").out
    assert 'published="2026-04-03" author="Desk, &quot;' in masked
    assert "desk@" not in masked


def test_documents_enter_only_by_the_setting_and_stay_whole(new_crawler, site):
    for suffix, kind in DOCUMENT_TYPES.items():
        site[f"/r.{suffix}"] = Reply(
            report(suffix), content_type="application/octet-stream" if suffix == "doc" else kind
        )
    site["/cut.pdf"] = Reply(report("pdf")[:900], content_type="application/pdf")
    site["/other.bin"] = Reply(report("pdf"), content_type="application/octet-stream")
    site.page("/", ["/r.pdf", "/r.docx", "/r.doc", "/cut.pdf", "/other.bin"])
    plain, crawler = new_crawler(), new_crawler()
    plain.crawl(site.url())
    assert plain.stats()["outcomes"]["media-type"] == 5

    crawler.crawl(site.url(), Documents="on", Dedup="off")
    assert [crawler.outcome(site.url(path)) for path in ("/cut.pdf", "/other.bin")] == ["bad-document", "media-type"]
    crawler.run("verify", crawler.folder)
    crawler.run("reprocess", crawler.folder, "--to", "again")
    for corpus in (crawler.corpus(), Corpus(crawler.home / "again")):
        for suffix, kind in DOCUMENT_TYPES.items():
            page = corpus.get(site.url(f"/r.{suffix}"))
            assert (page.title, page.language, page.media_type) == ("Zpráva o řece", "cs", kind)
            assert (page.published, page.author, len(page.paragraphs)) == ("2025-03-04", "Městský archiv", 4)
            assert page.original_bytes() == report(suffix)
    crawler.run("export", crawler.folder, "-o", "all.warc")
    with (crawler.home / "all.warc").open("rb") as file:
        assert report("docx") in [record.content_stream().read() for record in ArchiveIterator(file)]
