"""What a page asks of robots, in its headers and <meta> tags, or a document in its properties."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from corpusmith.core.outcomes import Outcome
from corpusmith.page.download import Download

ROBOT_NAME = "corpusmith"
# These take a value after a colon; any other word before a colon names a robot.
_WITH_VALUE = re.compile(r"max-(?:snippet|image-preview|video-preview)\s*:\s*[\w-]*|unavailable_after\s*:[^,;]*")
_PREFERENCE = re.compile(r"""(?<![\w.*-])([\w.*-]+)\s*=\s*["']?(yes|no|y|n)\b""")
# Content-Usage's label and Content-Signal's; then the wider uses that include training, from earlier IETF drafts.
_TRAINING_LABELS = ("train-ai", "ai-train", "bots", "all")


@dataclass(frozen=True, slots=True)
class Directives:
    """What a page asks of crawlers: not to index it, not to follow its links, not to train on it."""

    noindex: bool
    nofollow: bool
    reservation: Outcome | None
    """How the publisher reserved the page against text mining or training, if so."""

    def __or__(self, other: "Directives") -> "Directives":
        """The stricter of the two in each respect."""
        return Directives(
            self.noindex or other.noindex, self.nofollow or other.nofollow, self.reservation or other.reservation
        )


def read_directives(download: Download, meta: Mapping[str, Sequence[str]]) -> Directives:
    tags = (*download.robots_tags, *meta.get("robots", ()), *meta.get(ROBOT_NAME, ()))
    words = {word for tag in tags for word in _words_for_us(tag)}
    reservation = Outcome.NOAI if "noai" in words else _reservation(download, meta)
    return Directives(bool(words & {"noindex", "none"}), bool(words & {"nofollow", "none"}), reservation)


def training_preference(statement: str) -> bool | None:
    """Whether a value of Content-Usage or Content-Signal allows AI training. None if it does not say.

    Sites mix up the two vocabularies, so each is understood in the other's place.
    """
    stated = {label: answer.startswith("y") for label, answer in _PREFERENCE.findall(statement.lower())}
    if stated.get("train-genai") is False:
        return False
    return next((stated[label] for label in _TRAINING_LABELS if label in stated), None)


def tdm_reservation(values: Iterable[str]) -> bool | None:
    """Whether the `tdm-reservation` values of one source reserve. None if they do not say."""
    stated = {part.strip(" \t\r\n\"'").lower() for value in values for part in value.split(",")}
    if stated & {"1", "true"}:
        return True
    return False if "0" in stated else None


def _reservation(download: Download, meta: Mapping[str, Sequence[str]]) -> Outcome | None:
    # In TDMRep the content overrides the header, which overrides tdmrep.json.
    sources = (*meta.get("tdm-reservation", ()), *meta.get("tdm:reservation", ())), download.tdm_headers
    answers = (tdm_reservation(values) for values in sources if values)
    if next((answer for answer in answers if answer is not None), download.reserved_by_tdm_file):
        return Outcome.TDM_RESERVED
    statements = (*download.usage_headers, *meta.get("content-signal", ()), *meta.get("content-usage", ()))
    return Outcome.CONTENT_SIGNAL if False in map(training_preference, statements) else download.reservation


def _words_for_us(directives: str) -> Iterable[str]:
    for_us = True
    for part in re.split("[,;]", _WITH_VALUE.sub(" ", directives.lower())):
        if named := re.match(r"\s*([a-z*][\w*-]*)\s*:", part):
            for_us, part = named[1] in (ROBOT_NAME, "*", "robots"), part[named.end() :]
        if for_us and ":" not in part:
            yield from part.split()
