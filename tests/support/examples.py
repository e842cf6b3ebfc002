"""The files of the documented examples."""

import runpy
from pathlib import Path

from corpusmith.page.download import DOC, DOCX, PDF
from tests.support.web import Reply, Site, Web

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARY = EXAMPLES / "live/library"
DOCUMENT_TYPES = {"pdf": PDF, "docx": DOCX, "doc": DOC}


def report(suffix: str) -> bytes:
    return (LIBRARY / f"report.{suffix}").read_bytes()


def flats_sites(web: Web) -> list[Site]:
    """The sites of examples/flats, on their own addresses and on free ports."""
    example, sites = runpy.run_path(str(EXAMPLES / "flats/sites.py")), []
    for address, pages in example["SITES"].items():
        sites.append(site := web.site(address))
        site.fallback = lambda request, pages=pages: Reply(*example["answer"](pages, request.path)[::-1])
    return sites
