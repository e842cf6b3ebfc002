"""The files of the documented examples."""

from pathlib import Path

from corpusmith.crawler.page.download import DOC, DOCX, PDF

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARY = EXAMPLES / "live/library"
DOCUMENT_TYPES = {"pdf": PDF, "docx": DOCX, "doc": DOC}


def report(suffix: str) -> bytes:
    return (LIBRARY / f"report.{suffix}").read_bytes()
