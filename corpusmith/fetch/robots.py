"""robots.txt, after RFC 9309, with its Content-Signal and Content-Usage lines."""

import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable

from cachetools import RRCache, cached
from protego import Protego

from corpusmith.core.urls import origin_of
from corpusmith.fetch.politeness import MAX_WAIT_SECONDS
from corpusmith.page.directives import ROBOT_NAME, training_preference

MAX_FILE_BYTES = 500 * 1024
"""Of a robots.txt, and of a tdmrep.json too."""
# Parsed rules take some 30 times the bytes of their file.
_CACHED_BYTES = 6_000_000
# Like protego, these take a line that lacks its colon.
_USER_AGENT = re.compile(r"user[- ]?agent(?:\s*:|\s|$)\s*(.*)", re.IGNORECASE)
_SITE_WIDE = re.compile(r"(?:site-?maps?|host)\b", re.IGNORECASE)
_RULE = re.compile(r"[^:]*:|[\w-]+\s+[/*\d]|(?:dis)?allow|crawl|content-", re.IGNORECASE)
_USAGE = re.compile(r"content-(?:signal|usage)s?[\s:]+([/*]\S*)?(.*)", re.IGNORECASE)
# Of `Mozilla/5.0 (compatible; corpusmith/0.3.0; +https://a.cz/)`, the names are mozilla, compatible and corpusmith.
_URL_OR_NAME = re.compile(r"https?://\S*|[a-z]+(?:[_-]+[a-z]+)*")
_ANY_ROBOT = re.compile(r"\*(?:[\s,;]|$)")


class RobotsRules:
    """What one robots.txt asks of one robot. It is asked about whole URLs."""

    def __init__(self, body: bytes, robot_name: str = ROBOT_NAME) -> None:
        self.size = len(body)
        text = body.decode("utf-16" if body.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig", "replace")
        ungrouped, general, own = _sort_lines(text, robot_name.lower())
        if own is None:
            training = _training_by_path([*ungrouped, *general])
        else:
            training = _training_by_path(ungrouped) | _training_by_path(own)
        self._rules = _as_one_group(general if own is None else own)
        self._training = _as_one_group(f"{'Allow' if yes else 'Disallow'}: {path}" for path, yes in training.items())
        self._opens_a_part = any(training.values())
        self.has_reservations = not all(training.values())
        self.sitemaps = list(Protego.parse("\n".join(ungrouped)).sitemaps)
        self.crawl_delay = min(self._rules.crawl_delay("*") or 0, MAX_WAIT_SECONDS)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, "*")

    def allows_training(self, url: str) -> bool:
        return not self.has_reservations or self._training.can_fetch(url, "*")

    def reserves_all(self, url: str) -> bool:
        """Whether no page of this URL's origin may be used for training."""
        return not self._opens_a_part and not self.allows_training(f"{origin_of(url)}/")


def _sort_lines(text: str, robot_name: str) -> tuple[list[str], list[str], list[str] | None]:
    """The lines of no group, of the groups for `*`, and of those that name the robot, if any does.

    protego's own choice of a group takes `corpus` for our name, and `corpusmith/0.3.0` for another's.
    """
    ungrouped: list[str] = []
    groups: dict[str, list[str]] = {}
    names: set[str] | None = None
    has_rules = False
    for line in text.splitlines():
        line = line.partition("#")[0].strip()
        if agent := _USER_AGENT.match(line):
            if names is None or has_rules:
                names, has_rules = set(), False
            if _ANY_ROBOT.match(agent[1]):
                names.add("*")
            elif robot_name in _URL_OR_NAME.findall(agent[1].lower()):
                names.add(robot_name)
                groups.setdefault(robot_name, [])
        elif names is None or _SITE_WIDE.match(line):
            ungrouped.append(line)
        elif _RULE.match(line):
            has_rules = True
            for name in names:
                groups.setdefault(name, []).append(line)
    return ungrouped, groups.get("*", []), groups.get(robot_name)


def _as_one_group(rules: Iterable[str]) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *rules]))


def _training_by_path(lines: Iterable[str]) -> dict[str, bool]:
    """Whether each path pattern may be used for training. Of two lines for one path, a refusal counts."""
    training: dict[str, bool] = {}
    for usage in filter(None, map(_USAGE.match, lines)):
        if (allowed := training_preference(usage[2])) is not None:
            path = usage[1] or "/"
            training[path] = allowed and training.get(path, True)
    return training


# Hosts are served round-robin, so LRU eviction would miss every time once they do not all fit.
@cached(RRCache(_CACHED_BYTES, getsizeof=lambda rules: rules.size + 100))
def rules_in(compressed_body: bytes) -> RobotsRules:
    """Hosts keep their file compressed; those with the same file share its rules."""
    return RobotsRules(zlib.decompress(compressed_body))
