"""Makes a folder the home of a new session."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from corpusmith.core.clock import now_in_utc
from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder, Identity
from corpusmith.corpus_io.state import sessions
from corpusmith.settings.history import note_settings
from corpusmith.settings.model import Settings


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


async def check_browser() -> None:
    """Raises if Chromium does not start."""
    from corpusmith.fetch.rendering.chromium import running_chromium

    async with running_chromium():
        pass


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
