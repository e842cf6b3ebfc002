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
from corpusmith.console.locate import Target
from corpusmith.console.summary import outcomes_to_explain, parked_lines, status_line, totals_line
from corpusmith.console.terminal import say, show_warnings, tell
from corpusmith.console.watching import watching_meanwhile
from corpusmith.core.errors import DamagedCorpusError, UsageError, require
from corpusmith.core.outcomes import Outcome, meaning_of
from corpusmith.core.process import collect_rarely
from corpusmith.corpus_io.files.folder import CorpusFolder, replace_file
from corpusmith.corpus_io.state import sessions
from corpusmith.corpus_io.state.inspection import inspect
from corpusmith.crawler.logs import logging_to
from corpusmith.crawler.operations.running import check_browser, check_new, record_session
from corpusmith.crawler.reports.activity import Order, give_order
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.crawler.session import Session
from corpusmith.settings.model import Settings
from corpusmith.settings.xml import Configuration, load

if TYPE_CHECKING:
    from corpusmith.crawler.cluster.actors import Nodes

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class LaunchOptions:
    detaches: bool
    nodes: int | None
    ray_address: str | None

    def check(self, settings: Settings) -> None:
        if self.ray_address and not self.nodes:
            raise UsageError("--ray needs --nodes N, the number of nodes to run there.")
        if self.nodes and not settings.login:
            raise UsageError(
                "--nodes needs MySQL or MariaDB, as nodes cannot share SQLite. "
                "Start a new crawl from an XML file with <MySQLDirectives>, or leave out --nodes."
            )
        if self.nodes:
            require("cluster")
        if settings.render and not self.ray_address:
            asyncio.run(check_browser())

    def started_nodes(self, folder: CorpusFolder, settings: Settings) -> "AbstractContextManager[Nodes | None]":
        if not self.nodes:
            return nullcontext()
        from corpusmith.crawler.cluster.actors import started_nodes

        tell(f"Starting {self.nodes} nodes on {f'Ray at {self.ray_address}' if self.ray_address else 'a local Ray'}.")
        return started_nodes(self.nodes, self.ray_address, folder, settings, logging_to)


def start(configuration: Configuration, config: Path | bytes, launch: LaunchOptions) -> None:
    """`config` is the user's XML file, or the XML to keep in the corpus folder."""
    settings = configuration.settings
    folder = CorpusFolder(settings.to)
    launch.check(settings)
    asyncio.run(check_new(folder, settings.login))

    def create() -> Path:
        if folder.has_session():
            raise UsageError(f"Another crawl has just begun in {folder.path}.")
        if settings.regexp and not settings.contact:
            log.warning("This crawl may leave its start sites. Add a <Contact>, so that webmasters can reach you.")
        if isinstance(config, Path):
            return config.absolute()
        replace_file(folder.own_config, config)
        return folder.own_config

    _run(folder, configuration, create, launch)


def resume(target: Target, launch: LaunchOptions) -> None:
    if target.folder.identity().reprocessed_from:
        raise UsageError(f"{target.folder.path} was built offline. To go on, run the same `reprocess` again.")
    configuration = target.configuration()
    launch.check(configuration.settings)
    sessions.check_kind(target.folder, configuration.settings.login)

    def announce() -> Path:
        with suppress(DamagedCorpusError):  # opening the session mends the manifest, or says what else is wrong
            tell(f"Resuming: {totals_line(Statistics.of(target.folder))}.")
        return target.config_path()

    _run(target.folder, configuration, announce, launch)


def _run(
    folder: CorpusFolder, configuration: Configuration, prepare: Callable[[], Path], launch: LaunchOptions
) -> None:
    """`prepare` runs once the folder is locked, and gives the configuration file's path."""
    on_crawling = daemon.detach() if launch.detaches else lambda: None
    if on_crawling is None:
        say(f"The crawl runs in the background. Follow it with `corpusmith watch {folder.path}`.")
        return
    settings = configuration.settings
    show_warnings()
    with folder.locked(), logging_to(folder.log), ExitStack() as stack:
        give_order(folder, Order.RUN)  # any order from here on is for this run, however long its nodes take to start
        is_new = not folder.has_session()
        config = prepare()
        record_session(folder, config, settings)
        try:
            nodes = stack.enter_context(launch.started_nodes(folder, settings))
        except BaseException:
            if is_new:
                folder.delete_session()
            raise
        for warning in configuration.warnings:
            log.warning("%s", warning)
        session = Session(folder, lambda: load(config).settings, on_crawling, nodes)
        collect_rarely()
        with nullcontext() if launch.detaches else watching_meanwhile(folder):
            uvloop.run(session.run(settings))
            for number in (signal.SIGINT, signal.SIGTERM):  # an impatient second one must not turn success into failure
                signal.signal(number, signal.SIG_IGN)
    if not launch.detaches:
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
