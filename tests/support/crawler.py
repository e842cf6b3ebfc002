"""Drives the real `corpusmith` command as a user does: by an XML file, arguments and signals."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.sax.saxutils import escape

import psutil
from click.testing import CliRunner

import corpusmith
from corpusmith.console import cli
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.model import PASSWORD_VARIABLE
from tests.support.series import checked_urls
from tests.support.waiting import PATIENCE_SECONDS, wait_until

COMMAND = (sys.executable, "-m", "corpusmith")
_TAG_VARIABLE = "CORPUSMITH_TEST_TAG"


@dataclass(frozen=True, slots=True)
class Result:
    status: int
    out: str
    err: str


class Running:
    """A command in the background. Its output goes to files, which never block it as a full pipe would."""

    def __init__(self, arguments: list[str], folder: Path, environment: Mapping[str, str], typed: str) -> None:
        self._streams = stdin, stdout, stderr = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
        os.pwrite(stdin.fileno(), typed.encode(), 0)
        self.process = subprocess.Popen(
            [*COMMAND, *arguments], cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr
        )

    @property
    def out(self) -> str:
        return os.pread(self._streams[1].fileno(), 1 << 24, 0).decode(errors="replace")

    @property
    def err(self) -> str:
        return os.pread(self._streams[2].fileno(), 1 << 24, 0).decode(errors="replace")

    def until(self, condition: Callable[[], object], what: str = "the condition") -> None:
        """Waits, but fails at once if the command ends first."""
        wait_until(lambda: self.process.poll() is not None or condition(), what)
        assert self.process.poll() is None or condition(), f"The command ended before {what}:\n{self.out}{self.err}"

    def signal(self, number: int) -> Self:
        self.process.send_signal(number)
        return self

    def wait(self, status: int | None = 0, seconds: float = PATIENCE_SECONDS) -> Result:
        """Asserts the exit status, unless that is None, and that the user saw no traceback."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        result = Result(self.process.returncode, self.out, self.err)
        assert result.status is not None, f"The command does not end:\n{result.out}{result.err}"
        assert status in (None, result.status), f"Exit status {result.status}:\n{result.out}{result.err}"
        assert "Traceback" not in result.err, result.err
        return result

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in self._streams:
            stream.close()


class Crawler:
    """One working folder, with `crawl.xml` and the corpus folder that it names."""

    def __init__(self, home: Path, login: MySQLLogin | None = None, trusted_authority: Path | None = None) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.home, self.config, self.folder, self.login = home, home / "crawl.xml", home / "corpus", login
        self.settings: dict[str, object] = {"TargetPath": "corpus", "Delay": 0, "Workers": 1}
        if login:
            self.settings["MySQLDirectives"] = directives(login)
        self.environment = {name: value for name, value in os.environ.items() if name != PASSWORD_VARIABLE}
        self.environment |= {_TAG_VARIABLE: uuid.uuid4().hex, "PYTHONPATH": str(Path(corpusmith.__file__).parents[1])}
        self.environment["CORPUSMITH_PROJECTS"] = str(home / "projects")
        if trusted_authority:
            self.environment["SSL_CERT_FILE"] = str(trusted_authority)
        self._started: list[Running] = []

    def configure(self, *urls: str, **elements: object) -> Path:
        """Changes the XML file. A list repeats its element, a dict nests, and None takes the element out."""
        self.settings |= elements | ({"URL": list(urls)} if urls else {})
        self.config.write_text(_xml("Crawler", self.settings), encoding="utf-8")
        return self.config

    def spawn(self, *arguments: object, typed: str = "") -> Running:
        self._started.append(Running([*map(str, arguments)], self.home, self.environment, typed))
        return self._started[-1]

    @property
    def runs(self) -> int:
        """How many commands were started."""
        return len(self._started)

    def run(self, *arguments: object, status: int | None = 0, typed: str = "") -> Result:
        return self.spawn(*arguments, typed=typed).wait(status)

    def begin(self, *urls: str, **elements: object) -> Running:
        """Starts a crawl, and does not wait for it."""
        return self.spawn("start", self.configure(*urls, **elements))

    def crawl(self, *urls: str, **elements: object) -> Result:
        return self.begin(*urls, **elements).wait()

    def resume(self, *urls: str, **elements: object) -> Result:
        self.configure(*urls, **elements)
        return self.run("resume", self.folder)

    def ask(self, command: str, *arguments: str) -> str:
        """The output of a command that only reports. It runs in this process, which saves a start-up."""
        result = CliRunner().invoke(cli.corpusmith, [command, str(self.folder), *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def why(self, url: str) -> str:
        return self.ask("why", url)

    def outcome(self, url: str) -> str:
        return self.why(url).partition(":")[0]

    def stats(self) -> dict:
        """What `stats --json` prints; empty until the session exists."""
        folder = CorpusFolder(self.folder)
        return json.loads(json.dumps(Statistics.of(folder).as_json())) if folder.has_session() else {}

    def stored(self) -> list[str]:
        """The URLs in the files, each checked to be once in each series. For a crawl that is not running."""
        return checked_urls(self.folder)

    def corpus(self) -> corpusmith.Corpus:
        return corpusmith.Corpus(self.folder)

    def log(self) -> str:
        return (self.folder / "corpusmith.log").read_text()

    def processes(self) -> list[psutil.Process]:
        """All that descends from our commands, daemons and orphans included: they inherit our tag."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(_TAG_VARIABLE) == self.environment[_TAG_VARIABLE]:
                    found.append(process)
        return found

    def close(self) -> None:
        for running in self._started:
            running.close()
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()


def directives(login: MySQLLogin) -> dict[str, str]:
    return {"name": login.user, "password": login.password, "database": login.database, "server": login.server}


def _xml(name: str, value: object) -> str:
    if isinstance(value, list | tuple):
        return "".join(_xml(name, item) for item in value)
    if isinstance(value, dict):
        return f"<{name}>\n{''.join(_xml(*child) for child in value.items())}</{name}>\n"
    return "" if value is None else f"<{name}>{escape(str(value))}</{name}>\n"
