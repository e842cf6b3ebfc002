"""What a page asks of robots, in its headers and <meta> tags."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.crawler.page.download import Download

ROBOT_NAME = "corpusmith"
# These take a value after a colon; any other word before a colon names a robot.
_WITH_VALUE = re.compile(r"max-(?:snippet|image-preview|video-preview)\s*:\s*[\w-]*|unavailable_after\s*:[^,;]*")


@dataclass(frozen=True, slots=True)
class Directives:
    noindex: bool
    nofollow: bool
    reservation: Outcome | None
    """How the publisher reserved the page against text mining or training, if so."""

    def __or__(self, other: "Directives") -> "Directives":
        """All that either asks."""
        return Directives(
            self.noindex or other.noindex, self.nofollow or other.nofollow, self.reservation or other.reservation
        )


def read_directives(download: Download, meta: Mapping[str, Sequence[str]]) -> Directives:
    tags = (*download.robots_tags, *meta.get("robots", ()), *meta.get(ROBOT_NAME, ()))
    words = {word for tag in tags for word in _words_for_us(tag)}
    # In TDMRep the meta tag overrides the header, which overrides tdmrep.json.
    tdm_values = [value.strip() for value in (*meta.get("tdm-reservation", ()), *download.tdm_headers)]
    tdm = next((value == "1" for value in tdm_values if value in ("0", "1")), download.reserved_by_tdm_file)
    reservation = Outcome.NOAI if "noai" in words else Outcome.TDM_RESERVED if tdm else download.reservation
    return Directives(bool(words & {"noindex", "none"}), bool(words & {"nofollow", "none"}), reservation)


def _words_for_us(directives: str) -> Iterable[str]:
    for_us = True
    for part in re.split("[,;]", _WITH_VALUE.sub(" ", directives.lower())):
        if named := re.match(r"\s*([a-z*][\w*-]*)\s*:", part):
            for_us, part = named[1] in (ROBOT_NAME, "*", "robots"), part[named.end() :]
        if for_us and ":" not in part:
            yield from part.split()
