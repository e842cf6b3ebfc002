"""robots.txt, after RFC 9309, with its Content-Signal lines."""

import re
import zlib

from cachetools import RRCache, cached
from protego import Protego

from corpusmith.corpus_io.urls import origin_of
from corpusmith.crawler.net.politeness import MAX_WAIT_SECONDS
from corpusmith.crawler.page.directives import ROBOT_NAME

MAX_FILE_BYTES = 500 * 1024
"""Of a robots.txt, and of a tdmrep.json too."""
# Parsed rules take some 30 times the bytes of their file.
_CACHED_BYTES = 6_000_000
_TRAINING_SIGNAL = re.compile(r"content-signal\s*:\s*(/\S*)?.*\bai-train\s*=\s*(yes|no)\b", re.IGNORECASE)


class RobotsRules:
    def __init__(self, body: bytes, robot_name: str = ROBOT_NAME) -> None:
        self.size = len(body)
        self._name = robot_name
        # With a BOM left in, protego would miss the first line.
        text = body.decode("utf-8-sig", "replace")
        self._rules = Protego.parse(text)
        signals = _TRAINING_SIGNAL.findall(text)
        self._signals = Protego.parse(_signals_as_rules(text)) if signals else None
        self._opens_a_part = any(path and answer.lower() == "yes" for path, answer in signals)
        self.sitemaps = list(self._rules.sitemaps)
        self.crawl_delay = min(self._rules.crawl_delay(robot_name) or 0, MAX_WAIT_SECONDS)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._name)

    def allows_training(self, url: str) -> bool:
        return self._signals is None or self._signals.can_fetch(url, self._name)

    def reserves_all(self, url: str) -> bool:
        """Whether no page of this URL's origin may be used for training."""
        return not self._opens_a_part and not self.allows_training(f"{origin_of(url)}/")


def _signals_as_rules(text: str) -> str:
    """The same groups with `ai-train` in place of Allow and Disallow, so that protego picks the group and the path."""
    lines = []
    for line in text.splitlines():
        line = line.partition("#")[0].strip()
        if signal := _TRAINING_SIGNAL.match(line):
            lines.append(f"{'Allow' if signal[2].lower() == 'yes' else 'Disallow'}: {signal[1] or '/'}")
        elif re.match(r"user[- ]?agent|site-?map|host", line, re.IGNORECASE):
            lines.append(line)
        elif line:
            lines.append("Disallow:")  # says nothing, but still ends a run of User-agent lines
    return "\n".join(lines)


# Hosts take turns, so evicting the least recent would miss every time once they do not all fit.
@cached(RRCache(_CACHED_BYTES, getsizeof=lambda rules: rules.size + 100))
def rules_in(compressed_body: bytes) -> RobotsRules:
    """Hosts keep their file compressed; those with the same file share its rules."""
    return RobotsRules(zlib.decompress(compressed_body))
