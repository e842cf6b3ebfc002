"""Czech against Slovak on texts of three sentences."""

import random
import unicodedata
from collections.abc import Callable
from pathlib import Path

import pycld2

from benchmarks.cleaning.common import share, web_sentences
from corpusmith.page.language import identify

TEXTS_PER_LANGUAGE = 2000
TOOLS: dict[str, Callable[[str], str]] = {
    "Corpusmith": identify,
    "pycld2": lambda text: pycld2.detect(text, isPlainText=True)[2][0][1],
    "pycld2, best effort": lambda text: pycld2.detect(text, isPlainText=True, bestEffort=True)[2][0][1],
}


def without_diacritics(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))


def texts_of(sentences: dict[str, list[str]], half: int) -> list[tuple[str, str]]:
    chance = random.Random(0)
    return [
        (language, " ".join(chance.sample(sentences[language][half * 150 :][:150], 3)))
        for language in ("cs", "sk")
        for _ in range(TEXTS_PER_LANGUAGE)
    ]


def report(data: Path) -> None:
    sentences = web_sentences(data)
    for half, name in enumerate(("the half used for tuning", "the held-out half")):
        print(f"Czech and Slovak texts of three web sentences, from {name}")
        texts = texts_of(sentences, half)
        for tool, detect in TOOLS.items():
            written = sum(detect(text) == language for language, text in texts)
            plain = sum(detect(without_diacritics(text)) == language for language, text in texts)
            print(f"  {tool:<21}{share(written, len(texts))}; without diacritics {share(plain, len(texts))}")
