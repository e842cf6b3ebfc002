"""Runs `reprocess`: finds its sources and settings, and shows its progress."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import uvloop

from corpusmith.console.config_options import from_options
from corpusmith.console.locate import Target, locate
from corpusmith.console.summary import outcome_lines, totals_line
from corpusmith.console.terminal import progress_bar, say, tell
from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError, UsageError, first_error
from corpusmith.core.xml_file import name_of, read_xml
from corpusmith.corpus_io.files.folder import CorpusFolder, replace_file
from corpusmith.corpus_io.files.warc import is_warc
from corpusmith.corpus_io.state.store import open_store
from corpusmith.crawler.operations.offered_pages import OfferedPages
from corpusmith.crawler.operations.reprocessing import captures_in, reprocess, total_bytes
from corpusmith.crawler.operations.running import check_new, record_session
from corpusmith.crawler.pipeline.page_workers import PageWorkers
from corpusmith.crawler.reports.activity import Activity, State, publish
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.model import Settings

# The new session's XML file must name a start URL, though none is ever fetched.
_NO_URL = "http://reprocessed.invalid/"


def rebuild(paths: Sequence[Path], given: Mapping[str, Any], inheritable: Sequence[str]) -> None:
    found = [source for path in paths for source in _sources_at(path)]
    corpora = [source for source in found if isinstance(source, Target)]
    inherited = _settings_of(corpora[0], inheritable) if corpora else {}
    configuration, xml = from_options([_NO_URL], inherited | {name: values for name, values in given.items() if values})
    settings = configuration.settings
    folder = CorpusFolder(settings.to)
    names = [str((source.folder.path if isinstance(source, Target) else source).resolve()) for source in found]
    is_continued = folder.has_session() and folder.identity().reprocessed_from == names
    if not (is_continued and folder.own_config.read_bytes() == xml):
        if folder.has_session():
            raise UsageError(f"{folder.path} already holds a corpus. Choose another folder, or discard that one.")
        uvloop.run(check_new(folder, None))
    with folder.locked():
        replace_file(folder.own_config, xml)
        record_session(folder, folder.own_config, settings, names)
        publish(folder, Activity(State.RUNNING, "Reprocessing.", os.getpid()))
        ending = Activity(State.STOPPED, "Run the same `reprocess` again to go on.")
        try:
            problems = uvloop.run(_run(found, paths, folder, settings))
            ending = Activity(State.FINISHED)
        except Exception as group:
            raise first_error(group) from None
        finally:
            publish(folder, ending)
    stats = Statistics.of(folder)
    say("\n".join([f"{'Read' if problems else 'Finished'}: {totals_line(stats)}.", *outcome_lines(stats)]))
    if problems:
        raise CorpusmithError("\n".join(problems))


async def _run(
    found: Sequence[Target | Path], paths: Sequence[Path], folder: CorpusFolder, settings: Settings
) -> list[str]:
    """Returns a line for each problem."""
    sources = [source.folder if isinstance(source, Target) else source for source in found]
    workers = PageWorkers(settings, None)
    corpora = [(source.folder, source.login) for source in found if isinstance(source, Target)]
    async with open_store(folder, None, settings.file_size) as store, workers.running():
        while True:
            faults: list[str] = []
            offered = OfferedPages(store)
            with progress_bar("Reprocessing", total_bytes(sources), shows_count=False) as advance:
                captures = captures_in(sources, faults.append, with_documents=settings.documents, folders=paths)
                await reprocess(offered.among(captures), store, workers, advance)
            if faults:
                return [*faults, "All that could be read is in the corpus."]
            stored = store.state.stored_pages
            unexplained = await offered.remove_the_rest(corpora)
            if store.state.stored_pages == stored:  # or else the duplicates of those pages get another turn
                break
    if not unexplained:
        return []
    return [
        f"{folder.path} holds {counted(len(unexplained), 'page')} that its sources no longer have, such as "
        f"{unexplained[0]}. Take them out with `corpusmith remove`, or discard it and reprocess anew."
    ]


def _sources_at(path: Path) -> Sequence[Target | Path]:
    if path.suffix.lower() == ".xml" or CorpusFolder(path).has_session():
        return [locate(path)]
    if not (path.is_dir() or is_warc(path)):
        raise UsageError(f"{path} is no WARC file. Name a corpus, WARC files or a folder of them.")
    archives = sorted([*path.rglob("*.warc"), *path.rglob("*.warc.gz")]) if path.is_dir() else [path]
    if not archives:
        raise UsageError(f"{path} holds neither a corpus nor .warc or .warc.gz files.")
    for corpus in map(CorpusFolder, {archive.absolute().parent.parent for archive in archives}):
        if corpus.has_session() and corpus.manifest().removed:
            tell(f"The WARC files of {corpus.path} still hold removed pages. Erasing those first.")
            Target(corpus).change(lambda store: store.compact())
    return [archive for archive in archives if archive.exists()]


def _settings_of(corpus: Target, names: Sequence[str]) -> dict[str, list[str]]:
    """As the values of options."""
    try:
        config = corpus.config_path()
    except CorpusmithError:
        tell("The corpus's configuration file is gone, so the defaults and the options apply.")
        return {}
    values: dict[str, list[str]] = {name.lower(): [] for name in names}
    for node in read_xml(config):
        values.get(name_of(node).lower(), []).append(node.text or "")
    return values
