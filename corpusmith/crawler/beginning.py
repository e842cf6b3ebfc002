"""Makes a folder the home of a new session."""

import os
import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from corpusmith.corpus_io import binding
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.errors import WrongCallError
from corpusmith.corpus_io.folder import CorpusFolder, Identity
from corpusmith.corpus_io.writer import now_in_utc
from corpusmith.crawler.rules.settings import Settings
from corpusmith.crawler.settings_history import note_settings


async def check_new(folder: CorpusFolder, login: MySQLLogin | None) -> None:
    """Raises if a new session there would overwrite anything."""
    if folder.has_session():
        raise WrongCallError(
            f"{folder.path} already holds a crawl session. "
            "Go on with `corpusmith resume`, or delete it with `corpusmith discard`."
        )
    if folder.series_files() or folder.sqlite.exists():
        raise WrongCallError(f"{folder.path} already holds corpus files. Choose another folder.")
    if login:
        async with binding.connected(folder, login, exclusive=False) as database:
            await binding.is_bound(database, None)


async def check_browser() -> None:
    """Raises if Chromium does not start."""
    from corpusmith.crawler.rendering.chromium import running_chromium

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
