"""Starts and resumes crawls, in this process or in one of their own."""

import asyncio
import logging
import signal
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import uvloop

from corpusmith.core.errors import UsageError, require
from corpusmith.core.process import collect_rarely
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state import sessions
from corpusmith.crawler.logs import logging_to
from corpusmith.crawler.operations import orders
from corpusmith.crawler.operations.child import run_in_child
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.operations.new_session import check_new, record_session, save_settings
from corpusmith.crawler.reports.activity import Order, State, give_order, read_activity
from corpusmith.crawler.session import Session
from corpusmith.settings.filters import Filter
from corpusmith.settings.history import filters_used
from corpusmith.settings.model import Options, Settings
from corpusmith.settings.xml import Configuration, load

if TYPE_CHECKING:
    from corpusmith.crawler.cluster.actors import Nodes

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class LaunchOptions:
    """Where a crawl runs, which is no setting of the crawl itself."""

    process: Literal["this", "child", "daemon"] = "this"
    """A crawl sets its process's signals, limits and logging. The caller waits for a child, but not for a daemon."""
    nodes: int | None = None
    ray_address: str | None = None
    while_running: Callable[[CorpusFolder], AbstractContextManager[None]] | None = None
    """Entered in the crawl's process, once it has begun to report."""


def start(configuration: Configuration, launch: LaunchOptions) -> None:
    """Begins a new crawl. Settings that come from no file are kept in the corpus folder."""
    if not (configuration.settings.urls or configuration.settings.url_file):
        raise UsageError("There is no start URL.")
    _launch(CorpusFolder(configuration.settings.to), configuration, launch, is_new=True)


def resume(crawl: Crawl, launch: LaunchOptions, changes: Options | None = None) -> bool:
    """Goes on with the configuration as it is now. False if the crawl was only paused, and runs on where it was."""
    folder = crawl.folder
    if folder.identity().reprocessed_from:
        raise UsageError(f"{folder.path} was built offline. To go on, run the same `reprocess` again.")
    configuration = crawl.configuration()
    if read_activity(folder).state is State.PAUSED:
        if launch.nodes or launch.ray_address:
            raise UsageError("A paused crawl keeps its nodes. Resume without --nodes, or stop it first.")
        if changes:
            raise UsageError("A paused crawl takes new settings only from its XML file. Stop it first.")
        if named := [one for one in configuration.settings.filters if not one.needs_its_script]:
            run_in_child(partial(_load_filters, named), as_daemon=False)  # a fresh process, as the workers will be
        _warn_of_lost_filters(folder, configuration.settings)
        record_session(folder, crawl.config_path(), configuration.settings)
        orders.unpause(crawl)
        return False
    if changes:
        if crawl.config_path().resolve() != folder.own_config.resolve():
            raise UsageError(f"This crawl's settings are in {crawl.config_path()}. Change them there.")
        if "to" in changes:
            raise UsageError("A crawl stays in its folder. `corpusmith copy` makes one in another.")
        configuration = Configuration(configuration.settings.changed(changes))
    sessions.check_kind(folder, configuration.settings.login)
    _launch(folder, configuration, launch, is_new=False)
    return True


def take_over(crawl: Crawl) -> None:
    """Makes the MySQL database this folder's, though another folder had it."""
    # Opening the store for writing does it.
    crawl.change(lambda _: asyncio.sleep(0), takes_over=True)


def _launch(folder: CorpusFolder, configuration: Configuration, launch: LaunchOptions, *, is_new: bool) -> None:
    run = partial(_run, folder, configuration, launch, is_new)
    if launch.process == "this":
        run(lambda: None)
    else:
        run_in_child(run, as_daemon=launch.process == "daemon")


def _run(
    folder: CorpusFolder,
    configuration: Configuration,
    launch: LaunchOptions,
    is_new: bool,
    on_crawling: Callable[[], None],
) -> None:
    settings = configuration.settings
    _check(launch, settings)
    if is_new:
        asyncio.run(check_new(folder, settings.login))
    with folder.locked(), logging_to(folder.log), ExitStack() as stack:
        give_order(folder, Order.RUN)  # any order from here on is for this run, however long its nodes take to start
        if is_new and folder.has_session():
            raise UsageError(f"Another crawl has just begun in {folder.path}.")
        if is_new and settings.regexp and not settings.contact:
            log.warning("This crawl may leave its start sites. Add a <Contact>, so that webmasters can reach you.")
        _warn_of_lost_filters(folder, settings)
        config = configuration.path or save_settings(folder, settings)
        record_session(folder, config, settings)
        try:
            nodes = stack.enter_context(_started_nodes(launch, folder, settings))
        except BaseException:
            if is_new:
                folder.delete_session()
            raise
        for warning in configuration.warnings:
            log.warning("%s", warning)
        session = Session(folder, lambda: _reloaded(load(config).settings, settings), on_crawling, nodes)
        collect_rarely()
        if launch.while_running:
            stack.enter_context(launch.while_running(folder))
        uvloop.run(session.run(settings))
        for number in (signal.SIGINT, signal.SIGTERM):  # an impatient second one must not turn success into failure
            signal.signal(number, signal.SIG_IGN)


def _check(launch: LaunchOptions, settings: Settings) -> None:
    """Whatever would fail later, before anything is written."""
    if launch.ray_address and not launch.nodes:
        raise UsageError("--ray needs --nodes N, the number of nodes to run there.")
    if launch.nodes and not settings.login:
        raise UsageError(
            "--nodes needs MySQL or MariaDB, as nodes cannot share SQLite. "
            "Start a new crawl from an XML file with <MySQLDirectives>, or leave out --nodes."
        )
    if launch.nodes:
        require("cluster")
    if settings.render and not launch.ray_address:
        asyncio.run(_check_browser())
    _load_filters(settings.filters)


async def _check_browser() -> None:
    from corpusmith.fetch.rendering.chromium import running_chromium

    async with running_chromium():
        pass


def _warn_of_lost_filters(folder: CorpusFolder, settings: Settings) -> None:
    if lost := filters_used(folder) - Counter(one.name for one in settings.filters):
        log.warning("The crawl goes on without a filter that was run on its earlier pages: %s.", ", ".join(lost))


def _load_filters(filters: Sequence[Filter], _: object = None) -> None:
    for one in filters:
        one.load()


def _reloaded(loaded: Settings, running: Settings) -> Settings:
    """After a pause. What XML cannot hold stays as it was given: callables, and a password."""
    callables = [one for one in running.filters if one.pickled]
    filters = tuple(callables.pop(callables.index(one)) if one in callables else one for one in loaded.filters)
    mysql = loaded.mysql
    if mysql and running.mysql and "password" not in mysql.model_fields_set and not mysql.password_from:
        mysql = mysql.model_copy(update={"password": running.mysql.password})
    return loaded.model_copy(update={"filters": filters, "mysql": mysql})


def _started_nodes(
    launch: LaunchOptions, folder: CorpusFolder, settings: Settings
) -> "AbstractContextManager[Nodes | None]":
    if not launch.nodes:
        return nullcontext()
    from corpusmith.crawler.cluster.actors import started_nodes

    place = f"Ray at {launch.ray_address}" if launch.ray_address else "a local Ray"
    log.warning("Starting %d nodes on %s.", launch.nodes, place)
    return started_nodes(launch.nodes, launch.ray_address, folder, settings)
