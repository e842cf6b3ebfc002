"""Runs a session in this process or as a daemon, and tells how it ended."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import uvloop

from corpusmith.console import daemon
from corpusmith.console.config_file import Configuration, load
from corpusmith.console.locate import Target
from corpusmith.console.logs import logging_to
from corpusmith.console.summary import outcomes_to_explain, parked_lines, status_line, totals_line
from corpusmith.console.terminal import say, tell
from corpusmith.console.watching import watching_meanwhile
from corpusmith.corpus_io import binding
from corpusmith.corpus_io.errors import DamagedCorpusError, WrongCallError
from corpusmith.corpus_io.extras import require
from corpusmith.corpus_io.folder import CorpusFolder, replace_file
from corpusmith.corpus_io.inspection import inspect
from corpusmith.corpus_io.outcomes import Outcome, meaning_of
from corpusmith.crawler.beginning import check_browser, check_new, record_session
from corpusmith.crawler.garbage import collect_rarely
from corpusmith.crawler.reports.activity import Order, give_order
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.crawler.rules.settings import Settings
from corpusmith.crawler.session import Session

if TYPE_CHECKING:
    from corpusmith.crawler.cluster.actors import Nodes

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Manner:
    detaches: bool
    nodes: int | None
    ray_address: str | None

    def check(self, settings: Settings) -> None:
        if self.ray_address and not self.nodes:
            raise WrongCallError("--ray needs --nodes N, the number of nodes to run there.")
        if self.nodes and not settings.login:
            raise WrongCallError(
                "--nodes needs MySQL or MariaDB, as nodes cannot share SQLite. "
                "Start a new crawl from an XML file with <MySQLDirectives>, or leave out --nodes."
            )
        if self.nodes:
            require("cluster")
        if settings.renderings and not self.ray_address:
            asyncio.run(check_browser())

    def started_nodes(self, folder: CorpusFolder, settings: Settings) -> "AbstractContextManager[Nodes | None]":
        if not self.nodes:
            return nullcontext()
        from corpusmith.crawler.cluster.actors import started_nodes

        tell(f"Starting {self.nodes} nodes on {f'Ray at {self.ray_address}' if self.ray_address else 'a local Ray'}.")
        return started_nodes(self.nodes, self.ray_address, folder, settings, logging_to)


def start(configuration: Configuration, config: Path | bytes, manner: Manner) -> None:
    """`config` is the user's XML file, or the XML to keep in the corpus folder."""
    settings = configuration.settings
    folder = CorpusFolder(settings.target_path)
    manner.check(settings)
    asyncio.run(check_new(folder, settings.login))

    def create() -> Path:
        if folder.has_session():
            raise WrongCallError(f"Another crawl has just begun in {folder.path}.")
        if settings.patterns and not settings.contact:
            log.warning("This crawl may leave its start sites. Add a <Contact>, so that webmasters can reach you.")
        if isinstance(config, Path):
            return config.absolute()
        replace_file(folder.own_config, config)
        return folder.own_config

    _run(folder, configuration, create, manner)


def resume(target: Target, manner: Manner) -> None:
    if target.folder.identity().reprocessed_from:
        raise WrongCallError(f"{target.folder.path} was built offline. To go on, run the same `reprocess` again.")
    configuration = target.configuration()
    manner.check(configuration.settings)
    binding.check_kind(target.folder, configuration.settings.login)

    def announce() -> Path:
        with suppress(DamagedCorpusError):  # opening the session mends the manifest, or says what else is wrong
            tell(f"Resuming: {totals_line(Statistics.of(target.folder))}.")
        return target.config_path()

    _run(target.folder, configuration, announce, manner)


def _run(folder: CorpusFolder, configuration: Configuration, prepare: Callable[[], Path], manner: Manner) -> None:
    """`prepare` runs once the folder is locked, and gives the configuration file's path."""
    on_crawling = daemon.detach() if manner.detaches else lambda: None
    if on_crawling is None:
        say(f"The crawl runs in the background. Follow it with `corpusmith watch {folder.path}`.")
        return
    settings = configuration.settings
    with folder.locked(), logging_to(folder.log), ExitStack() as stack:
        give_order(folder, Order.RUN)  # any order from here on is for this run, however long its nodes take to start
        is_new = not folder.has_session()
        config = prepare()
        record_session(folder, config, settings)
        try:
            nodes = stack.enter_context(manner.started_nodes(folder, settings))
        except BaseException:
            if is_new:
                folder.delete_session()
            raise
        for warning in configuration.warnings:
            log.warning("%s", warning)
        session = Session(folder, lambda: load(config).settings, on_crawling, nodes)
        collect_rarely()
        with nullcontext() if manner.detaches else watching_meanwhile(folder):
            uvloop.run(session.run(settings))
            for number in (signal.SIGINT, signal.SIGTERM):  # an impatient second one must not turn success into failure
                signal.signal(number, signal.SIG_IGN)
    if not manner.detaches:
        with suppress(OSError):  # the terminal may be gone
            _conclude(folder, settings)


def _conclude(folder: CorpusFolder, settings: Settings) -> None:
    stats = Statistics.of(folder)
    say(status_line(stats))
    for line in parked_lines(stats):
        tell(line)
    if not stats.stored and stats.outcomes:
        tell("Nothing was stored. What became of the URLs:")
        asyncio.run(_explain_outcomes(folder, settings, stats))
    elif not stats.stored:
        tell("Nothing was stored.")


async def _explain_outcomes(folder: CorpusFolder, settings: Settings, stats: Statistics) -> None:
    async with inspect(folder, settings.login) as database:
        for outcome in outcomes_to_explain(stats):
            example = (await database.examples(outcome))[0]
            detail = f" ({example.detail})" if example.detail else ""
            tell(f"  {stats.outcomes[outcome]:,} {outcome}: {example.url} {meaning_of(outcome)}{detail}")
            if outcome == Outcome.OUT_OF_SCOPE:
                tell("  A redirect leads there. To crawl that site, make it a start URL.")
