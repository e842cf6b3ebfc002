"""Makes a folder a crawl of its own, with the corpus, the queue and the settings of another."""

import asyncio
import filecmp
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from lxml import etree
from pydantic import SecretStr

from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.core.xml_file import name_of, read_xml, serialised
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import FORMAT_VERSION, CorpusFolder, replace_file, replacing
from corpusmith.corpus_io.state.copying import Copied, SessionCopier
from corpusmith.corpus_io.state.inspection import snapshot
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.operations.new_session import check_new
from corpusmith.crawler.reports.activity import Activity, State, publish, read_activity
from corpusmith.settings.filters import Filter
from corpusmith.settings.model import MySQLDirectives
from corpusmith.settings.xml import as_element, load_mysql


def copy(crawl: Crawl, target: CorpusFolder, mysql: Path | None, on_progress: Callable[[int, int], None]) -> Copied:
    """Makes `target` a copy, or brings it up to date. A new one is on the database that `mysql` names, or on SQLite."""
    if target.has_session():
        _require_related(crawl.folder, target)
    elif target.path.resolve().is_relative_to(crawl.folder.path.resolve()):
        raise UsageError(f"{target.path} is inside the corpus. Name a folder outside it as --to.")
    directives = _database_of(target, mysql)
    return asyncio.run(_copy(crawl.folder, crawl.config_path(), crawl.login(), target, directives, on_progress))


def _database_of(folder: CorpusFolder, mysql: Path | None) -> MySQLDirectives | None:
    """A copy keeps the database that it was made with. No password goes into its folder."""

    own = load_mysql(folder.own_config) if folder.has_session() and folder.identity().uses_mysql else None
    if not mysql:
        return own
    named = load_mysql(mysql)
    if folder.has_session() and (own is None or own.database != named.database):
        raise UsageError(
            f"{folder.path} is on {f'the database `{own.database}`' if own else 'SQLite'}. "
            "Leave out --mysql, or choose another folder."
        )
    if not named.password.get_secret_value():
        return named
    return named.model_copy(update={"password": SecretStr(""), "password_from": mysql.resolve()})


async def _copy(
    source: CorpusFolder,
    config: Path,
    login: MySQLLogin | None,
    target: CorpusFolder,
    mysql: MySQLDirectives | None,
    on_progress: Callable[[int, int], None],
) -> Copied:
    settings, target_login = read_xml(config), mysql.login() if mysql else None
    async with snapshot(source, login):  # what is wrong with the source shows before anything is made
        pass
    if not target.has_session():
        await check_new(target, target_login)
        target.path.mkdir(source.path.stat().st_mode & 0o777 | 0o700, parents=True, exist_ok=True)
    with target.locked(), _disk_faults(target):
        if not target.has_session():
            _write_config(settings, config.parent, target, mysql)
            _begin(source, target, uses_mysql=bool(mysql))
        _require_related(source, target)
        # From before the commit that is copied, so that no start URL passes for queued that is not.
        notes = [path for path in (source.start_sites, source.history, source.settings_history) if path.exists()]
        contents, activity = {path.name: path.read_bytes() for path in notes}, read_activity(source)
        copied = await SessionCopier(source, target, on_progress).run(login, target_login)
        _write_config(read_xml(config), config.parent, target, mysql)
        for name, content in contents.items():
            replace_file(target.state / name, content)
        state = State.FINISHED if activity.state is State.FINISHED else State.STOPPED
        publish(target, Activity(state, f"A copy of {source.path}.", parked=activity.parked))
        target.save_identity(replace(target.identity(), copy_of=source.identity().session_id, is_whole=True))
    return copied


def _require_related(source: CorpusFolder, target: CorpusFolder) -> None:
    """Raises unless the target is a copy of the source, or the copy that the source was restored from."""
    own, original = target.identity(), source.identity()
    if target.path.samefile(source.path):
        raise UsageError(f"{target.path} is the corpus itself. Name another folder as --to.")
    if not (own.copy_of == original.session_id or (own.copy_of and original.copy_of == own.session_id)):
        raise UsageError(
            f"{target.path} holds a crawl that is no copy of {source.path}. "
            "Choose another folder, or delete that crawl with `corpusmith discard`."
        )


@contextmanager
def _disk_faults(target: CorpusFolder) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        raise CorpusmithError(f"Cannot copy to {target.path}: {error.strerror}. Mend that and copy again.") from error


def _begin(source: CorpusFolder, target: CorpusFolder, *, uses_mysql: bool) -> None:
    original = source.identity()
    config_paths = [str(target.own_config.resolve()), os.path.relpath(target.own_config, target.path)]
    own = replace(original, session_id=uuid.uuid4().hex, config_paths=config_paths, uses_mysql=uses_mysql)
    target.save_identity(replace(own, format_version=FORMAT_VERSION, copy_of=original.session_id, is_whole=False))


def _write_config(root: etree._Element, base: Path, target: CorpusFolder, mysql: MySQLDirectives | None) -> None:
    """The source's settings, with nothing that points back at the source."""
    lists = 0
    for node in list(root):
        match name_of(node).lower():
            case "targetpath":
                node.text = ".."
            case "urlfile":
                path, lists = base.absolute() / Path((node.text or "").strip()).expanduser(), lists + 1
                own = target.state / f"{target.url_lists.name}-{lists}{''.join(path.suffixes)}"
                _copy_if_changed(path, own)
                node.text = own.name if own.exists() else str(path)
            case "filter":
                with suppress(ValueError):
                    node.text = str(Filter.parse((node.text or "").strip(), base))
            case "mysqldirectives":
                root.remove(node)
    if mysql:
        root.append(as_element("MySQLDirectives", mysql))
    etree.indent(root)
    has_password = mysql and mysql.password.get_secret_value()  # which the user has typed into this file
    replace_file(target.own_config, serialised(root), mode=0o600 if has_password else 0o666)


def _copy_if_changed(path: Path, own: Path) -> None:
    with suppress(FileNotFoundError), path.open("rb") as original:  # a backup is worth having without it
        if not (own.exists() and filecmp.cmp(path, own)):
            with replacing(own) as copied:
                shutil.copyfileobj(original, copied)
