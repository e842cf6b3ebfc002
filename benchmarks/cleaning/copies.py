"""Changed copies of real pages. The changes are made in the HTML, so a copy goes through the extractor again."""

import random
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpusmith.page.main_text import main_text

_DATE = re.compile(r"\b(\d{1,2}\.? \w{3,9} |\w{3,9} \d{1,2}, |\d{1,2}[./] ?\d{1,2}[./] ?)20\d\d\b")
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


class Original:
    def __init__(self, html: str) -> None:
        self._html = html
        self._text = " ".join(main_text(html))
        self.has_prose = bool(self._parse()[1])

    def with_other_date(self) -> str:
        """The first date of the text is changed, and a line with the time of an update is added."""
        tree, prose = self._parse()
        prose[0].insert_before("Updated 14 March 2031, 09:41. ")
        html, date = tree.html or "", _DATE.search(self._text)
        return html.replace(date[0], "13 March 2031") if date else html

    def with_other_sentence(self, sentence: str, chance: random.Random) -> str:
        tree, prose = self._parse()
        node = chance.choice(prose)
        sentences = _SENTENCE_END.split(node.text())
        sentences[chance.randrange(len(sentences))] = sentence
        node.replace_with(" ".join(sentences))
        return tree.html or ""

    def in_template_of(self, other: "Original") -> str:
        """The element that holds this page's prose takes the place of the one that holds the other's."""
        (_own_tree, own_prose), (tree, prose) = self._parse(), other._parse()
        holder = _common_ancestor(prose)
        for child in list(holder.iter(include_text=True)):
            child.decompose()
        holder.insert_child("@@CONTENT@@")
        return (tree.html or "").replace("@@CONTENT@@", _common_ancestor(own_prose).html or "")

    def _parse(self) -> tuple[LexborHTMLParser, list[LexborNode]]:
        """A fresh tree, and its longer text nodes that are main text."""
        tree = LexborHTMLParser(self._html)
        nodes = (node for node in tree.body.traverse(include_text=True) if node.is_text_node) if tree.body else ()
        return tree, [node for node in nodes if len(text := " ".join(node.text().split())) >= 40 and text in self._text]


def jaccard(html: str, other_html: str) -> float:
    """Of the word 4-grams in two pages' main texts, counted exactly."""
    texts = (" ".join(main_text(source)).lower() for source in (html, other_html))
    one, other = ({tuple(words[at : at + 4]) for at in range(len(words))} for words in map(_WORD.findall, texts))
    return len(one & other) / len(one | other)


def _common_ancestor(nodes: list[LexborNode]) -> LexborNode:
    around_last = {node.mem_id for node in _ancestors(nodes[-1])}
    return next(node for node in _ancestors(nodes[0]) if node.mem_id in around_last)


def _ancestors(node: LexborNode) -> list[LexborNode]:
    found = []
    while parent := node.parent:
        found.append(node := parent)
    return found
