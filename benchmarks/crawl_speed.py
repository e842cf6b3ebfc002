"""Pages per wall second beside Scrapy, on the same web and cores: python -m benchmarks.crawl_speed SHARED [WEB...]

SHARED holds tools/testweb.py, tools/peer_scrapy.py and data/text. Needs nginx, MariaDB and the `dev` and `bench`
extras. Corpusmith runs with its defaults, but for `Delay` 0. Start-up counts for everyone.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from operator import truediv
from pathlib import Path
from statistics import median

from benchmarks import webs
from benchmarks.measure import CORPUSMITH, SizedMariaDB, run, write_config
from benchmarks.webs import Shape
from corpusmith.core.process import available_cores
from corpusmith.corpus_io.database.base import MySQLLogin

# A host with many dead links in a row, or one text several times, is probed.
_PROBES_A_PAGE = 0.01
WEBS = {
    "standard": Shape(),
    "other-seed": Shape(seed=7),
    "other-pages": Shape(data="wcxb", seed=3),
    "tiny": Shape(pages=100, data="tiny"),
    "2MB": Shape(hosts=20, pages=15, data="huge"),
    "one-host": Shape(hosts=1, pages=3000, seed=5),
    "5000-hosts": Shape(hosts=5000, pages=1),
    "https": Shape(https=True),
    "20-new-urls": Shape(new_urls=20),
}


@dataclass(frozen=True, slots=True)
class Race:
    shared: Path
    web: Path
    shape: Shape
    peer_python: str

    def report(self, server: SizedMariaDB, extractors: list[str], rounds: int) -> str:
        """The contestants take turns, and each ratio is the median of the rounds, as a shared machine drifts."""
        ours, loop_ms = [], []
        others: defaultdict[str, list[float]] = defaultdict(list)
        for _ in range(rounds):
            others["MariaDB"].append(self.corpusmith(server.new_login())[0])
            speed, milliseconds = self.corpusmith(None)
            ours.append(speed)
            loop_ms.append(milliseconds)
            for extractor in filter(None, extractors):
                others[f"Scrapy + {extractor}"].append(self.scrapy(extractor))
        line = f"{median(ours):.0f} pages/s, {median(loop_ms):.2f} ms of the loop's CPU a page"
        for name, speeds in others.items():
            is_ours = name == "MariaDB"
            ratios = sorted(map(truediv, *((speeds, ours) if is_ours else (ours, speeds))))
            spread = f", from {ratios[0]:.2f} to {ratios[-1]:.2f}" if rounds > 1 else ""
            line += f"; {median(ratios):.2f}x {'on ' * is_ours}{name} ({median(speeds):.0f} pages/s{spread})"
        return line

    def corpusmith(self, login: MySQLLogin | None) -> tuple[float, float]:
        """Pages a second, and the milliseconds of CPU a page in the event loop's process."""
        with tempfile.TemporaryDirectory() as scratch, webs.served(self.shared, self.web):
            config = write_config(Path(scratch, "corpus"), login, URLFile=self.web / "seeds.txt", Delay=0)
            usage = run([*CORPUSMITH, "start", config])
        audit = webs.audit(self.shared, self.web)
        if audit["missed"] or audit["fetched_again"] > _PROBES_A_PAGE * audit["expected"] or audit["robots_violations"]:
            raise SystemExit(f"The audit found faults: {audit}")
        return audit["expected"] / usage.seconds, 1000 * usage.own_cpu_seconds / audit["expected"]

    def scrapy(self, extractor: str) -> float:
        """One process a core, each with its share of the hosts."""
        parts = min(available_cores(), self.shape.hosts)
        with tempfile.TemporaryDirectory() as scratch, webs.served(self.shared, self.web):
            peer = Path(scratch, "peer.py")  # the tool follows http:// links only
            source = (self.shared / "tools/peer_scrapy.py").read_text()
            peer.write_text(source.replace('"http://', '"https://') if self.shape.https else source)
            usage = run(*([self.peer_python, peer, self.web, scratch, extractor, part, parts] for part in range(parts)))
        audit = webs.audit(self.shared, self.web)
        return (audit["expected"] - audit["missed"]) / usage.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, metavar="SHARED")
    parser.add_argument("webs", nargs="*", metavar="WEB", help=f"{', '.join(WEBS)} or all; standard if none is named")
    parser.add_argument("--peers", default="resiliparse,trafilatura", help="extractors to run Scrapy with")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has the `bench` extra")
    parser.add_argument("--keep", type=Path, help="a folder in which built webs are kept for the next run")
    parser.add_argument("--rounds", type=int, default=1, help="how often each contestant runs")
    options = parser.parse_args()
    names = list(WEBS) if options.webs == ["all"] else options.webs or ["standard"]
    folder = options.keep or Path(tempfile.mkdtemp())
    try:
        with SizedMariaDB() as server:
            for name in names:
                if not (web := folder.absolute() / name).exists():
                    webs.build(options.shared, web, WEBS[name])
                os.environ["SSL_CERT_FILE"] = str(web / "authority.pem")
                race = Race(options.shared, web, WEBS[name], options.peer_python)
                print(f"{name}: {race.report(server, options.peers.split(','), options.rounds)}", flush=True)
    finally:
        if not options.keep:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
