"""Fuzzes the URL rules or the corpus reader with atheris: python -m benchmarks.fuzz urls|reader -max_total_time=60"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["corpusmith"]):
    from yarl import URL

    from corpusmith import Corpus, CorpusmithError
    from corpusmith.core.records import Document, PageInfo
    from corpusmith.core.sites import site_of
    from corpusmith.core.urls import host_of, normalise, origin_of, port_of
    from corpusmith.corpus_io.files.folder import CorpusFolder, Identity
    from corpusmith.corpus_io.files.manifest import Manifest
    from corpusmith.corpus_io.files.writer import CorpusWriter
    from corpusmith.crawler.frontier.traps import HostTraps, shape_of_trap
    from corpusmith.settings.start_urls import parse_line

_PIECES = [
    *"/.%;?&=#@:[]\\ \t",
    "http://",
    "%2e",
    "%25",
    "..",
    ";jsessionid=",
    "utm_a",
    "sid=",
    "xn--",
    "::1",
    "0x7f",
    "é",
]


def urls(data: bytes) -> None:
    """The normal form is plain ASCII, stays as it is, and passes through all that takes URLs apart."""
    text = "".join(chr(byte) if byte < 128 else _PIECES[byte % len(_PIECES)] for byte in data)
    parse_line(text)
    for url in filter(None, (normalise(text, "http://a.cz/b/c?d"), normalise(f"https://{text}"))):
        assert normalise(url) == url, (text, url)
        assert url.isascii() and url.isprintable() and " " not in url, url
        assert url.startswith(origin_of(url) + "/") and 0 <= port_of(url) < 2**16, url
        assert URL(url, encoded=True).raw_host == host_of(url).strip("[]"), url
        site_of(host_of(url)), shape_of_trap(url), HostTraps().try_admit(url, 1)


class Reader:
    """Damages one file of a small corpus. Reading then gives pages or a CorpusmithError, and nothing else."""

    def __init__(self, path: Path) -> None:
        self._folder = folder = CorpusFolder(path)
        folder.state.mkdir()
        folder.save_identity(Identity("id", "now", [], uses_mysql=False))
        page_info = PageInfo("cs", 2, "utf-8", "text/html", "")
        pages = [Document.encode(f"http://a.cz/{n}", "Název", "Nějaký text", b"<p>", page_info) for n in range(4)]
        lengths = CorpusWriter(folder, {}, 10**6).write([*pages[:2], *(page.packed() for page in pages[2:])])
        folder.save_manifest(Manifest(1, lengths, {"outcome:stored": 4}))
        self._files = {file: file.read_bytes() for file in sorted(path.glob("*/*"))}

    def __call__(self, data: bytes) -> None:
        if len(data) < 3:
            return
        file, content = list(self._files.items())[data[0] % len(self._files)]
        at = data[1] * len(content) // 256
        file.write_bytes(content[:at] + data[3:] + content[at + data[2] :])
        with suppress(CorpusmithError):
            corpus = Corpus(self._folder.path)
            len(corpus), [page.original() for page in corpus]
        file.write_bytes(content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup([sys.argv[0], *sys.argv[2:]], urls if sys.argv[1] == "urls" else Reader(Path(scratch)))
        atheris.Fuzz()
