"""The extractor on real Czech HTML, which it was not trained on: python -m benchmarks.czech_text

Needs Debian's libreoffice-help-cs and installation-guide-amd64, and the `bench` extra. The right answer is taken to be
the text of each page's content element.
"""

import re
from collections import Counter
from pathlib import Path

import trafilatura
from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.main_text import main_text

# The folder, the content element, and what in it is not text.
MANUALS = {
    "LibreOffice help": ("/usr/share/libreoffice/help/cs/text", "#DisplayArea", "script, [hidden]"),
    "Debian installation guide": ("/usr/share/doc/installation-guide-amd64/cs", "body", ".navheader, .navfooter"),
}
TOOLS = {
    "Corpusmith": lambda html: "\n".join(main_text(html)),
    "trafilatura": lambda html: trafilatura.extract(html) or "",
}


def words_of(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def main() -> None:
    for name, (folder, content, boilerplate) in MANUALS.items():
        pages, wanted = [path.read_text() for path in sorted(Path(folder).rglob("*.html"))], []
        for html in pages:
            tree = LexborHTMLParser(html)
            for node in reversed(tree.css(boilerplate)):
                node.decompose()
            wanted.append(words_of(" ".join(node.text(separator=" ") for node in tree.css(content))))
        for tool, extract in TOOLS.items():
            found = [words_of(extract(html)) for html in pages]
            right = sum((one & other).total() for one, other in zip(found, wanted, strict=True))
            precision, recall = (right / sum(words.total() for words in side) for side in (found, wanted))
            print(f"{name}, {len(pages):,} pages, {tool}: precision {precision:.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    main()
