"""Makes a folder the home of a session, and keeps its settings."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lxml import etree

from corpusmith.core.clock import now_in_utc
from corpusmith.core.errors import UsageError
from corpusmith.core.xml_file import mysql_value, serialised
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder, Identity, replace_file
from corpusmith.corpus_io.state import sessions
from corpusmith.settings.history import note_settings
from corpusmith.settings.model import Settings
from corpusmith.settings.xml import as_element

_MOST_URLS_IN_XML = 1000


async def check_new(folder: CorpusFolder, login: MySQLLogin | None) -> None:
    """Raises if a new session there would overwrite anything."""
    if folder.has_session():
        raise UsageError(
            f"{folder.path} already holds a crawl session. "
            "Go on with `corpusmith resume`, or delete it with `corpusmith discard`."
        )
    if folder.series_files() or folder.sqlite.exists():
        raise UsageError(f"{folder.path} already holds corpus files. Choose another folder.")
    if login:
        async with sessions.connected(folder, login, exclusive=False) as database:
            await sessions.is_bound(database, None)


def record_session(
    folder: CorpusFolder, config: Path, settings: Settings, reprocessed_from: Sequence[str] = ()
) -> None:
    """Makes the folder a session's, if it is not yet, and notes where its configuration is and what it says."""
    paths = [str(config.resolve()), os.path.relpath(config.resolve(), folder.path.resolve())]
    if folder.has_session():
        folder.save_identity(replace(folder.identity(), config_paths=paths))
    else:
        folder.save_identity(
            Identity(uuid.uuid4().hex, now_in_utc(), paths, bool(settings.login), list(reprocessed_from))
        )
    note_settings(folder, settings)


def save_settings(folder: CorpusFolder, settings: Settings) -> Path:
    """Writes them into the folder, for a crawl that has no XML file of the user's. A password is left out."""
    root = as_element("Crawler", settings.model_copy(update={"to": Path("..")}))
    # One that the user has typed into this file stays.
    has_password = folder.own_config.exists() and mysql_value(folder.own_config, "password")
    if not has_password:
        etree.strip_elements(root, "password")
    if len(settings.urls) > _MOST_URLS_IN_XML:
        etree.strip_elements(root, "URL")
        url_file = folder.state / f"{folder.url_lists.name}-0.txt"
        replace_file(url_file, "\n".join(settings.urls).encode())
        etree.SubElement(root, "URLFile").text = url_file.name
    for node in root.iter("URLFile"):  # so that the folder can be moved
        if (path := Path(str(node.text))).parent.resolve() == folder.state.resolve():
            node.text = path.name
    replace_file(folder.own_config, serialised(root), mode=0o600 if has_password else 0o666)
    return folder.own_config
