"""A throwaway database server with its own data folder, socket and port."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Self

import pymysql
import trustme

from corpusmith.corpus_io.database.base import MySQLLogin
from tests.support.waiting import wait_until

BINARY_VARIABLE = "CORPUSMITH_TEST_MYSQLD"
"""Names another server program to test with, such as MySQL's `mysqld`."""
USER, PASSWORD = "crawler", "Tajné-he$lo-7f3a"
# An address that no test site and no outgoing connection uses, so that the port is still free after a restart.
_ADDRESS = "127.200.0.1"


class MariaDB:
    """Runs inside a `with` block."""

    def __init__(self, binary: str | None = None, authority: trustme.CA | None = None) -> None:
        """With an `authority`, it has a certificate by it and accepts only TLS."""
        self._binary = _find(binary or os.environ.get(BINARY_VARIABLE) or "mariadbd")
        self._is_mariadb = b"MariaDB" in subprocess.check_output([self._binary, "--version"])
        self._folder = Path(tempfile.mkdtemp(prefix="mariadb-"))  # a socket's path must be short
        self.socket = str(self._folder / "socket")
        with socket.create_server((_ADDRESS, 0)) as probe:
            self.port = probe.getsockname()[1]
        self._process: subprocess.Popen[bytes] | None = None
        self._numbers = count(1)
        self._tls: list[str] = []
        if authority:
            pem = self._folder / "server.pem"
            authority.issue_cert(_ADDRESS).private_key_and_cert_chain_pem.write_to_path(pem)
            self._tls = [f"--ssl-cert={pem}", f"--ssl-key={pem}", "--require-secure-transport=ON"]

    def __enter__(self) -> Self:
        try:
            self._install()
            self.start()
            self.sql("CREATE USER %s IDENTIFIED BY %s", USER, PASSWORD)
            self.sql("GRANT ALL ON *.* TO %s", USER)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self._folder)

    def new_login(self, *, by_socket: bool = False) -> MySQLLogin:
        """To a database that does not exist yet."""
        server = self.socket if by_socket else f"{_ADDRESS}:{self.port}"
        return MySQLLogin(USER, PASSWORD, f"crawl{next(self._numbers)}", server)

    def new_plain_login(self) -> MySQLLogin:
        """Of an account that may only use its own database, and so cannot write while the server is read-only."""
        login = self.new_login()
        self.sql("CREATE USER %s IDENTIFIED BY %s", login.database, PASSWORD)
        self.sql(f"GRANT ALL ON {login.database}.* TO {login.database}")
        return replace(login, user=login.database)

    @contextmanager
    def setting(self, name: str, value: int) -> Iterator[None]:
        [(usual,)] = self.sql(f"SELECT @@GLOBAL.{name}")
        self.sql(f"SET GLOBAL {name} = %s", value)
        try:
            yield
        finally:
            self.sql(f"SET GLOBAL {name} = %s", usual)

    def sql(self, statement: str, *parameters: object, database: str | None = None) -> list[tuple]:
        connection = pymysql.connect(
            unix_socket=self.socket, user="root", database=database, autocommit=True, ssl_disabled=True
        )
        with closing(connection), connection.cursor() as cursor:
            cursor.execute(statement, parameters or None)
            return list(cursor.fetchall())

    def start(self) -> None:
        """Does nothing if the server runs."""
        if self._process:
            return
        network = [
            f"--socket={self.socket}",
            f"--bind-address={_ADDRESS}",
            f"--port={self.port}",
            "--skip-name-resolve",
            *self._tls,
        ]
        own = [] if self._is_mariadb else ["--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"]
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [self._binary, *self._options(), *network, *own], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        wait_until(self._answers, "the database server")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _options(self) -> list[str]:
        # Servers that share a folder for temporary files delete each other's when they start.
        folders = [f"--datadir={self._folder / 'data'}", f"--tmpdir={self._folder}"]
        user = [f"--user={getpass.getuser()}"] if os.geteuid() == 0 else []
        return ["--no-defaults", *folders, *user, "--innodb-use-native-aio=0"]

    def _install(self) -> None:
        if self._is_mariadb:
            installer = _find("mariadb-install-db", beside=self._binary)
            command = [installer, *self._options(), "--auth-root-authentication-method=normal", "--skip-test-db"]
        else:
            command = [self._binary, *self._options(), "--initialize-insecure"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"The database could not be set up:\n{done.stdout}{done.stderr}"

    def _answers(self) -> bool:
        assert self._process.poll() is None, f"The database server ended:\n{(self._folder / 'log').read_text()}"
        try:
            return Path(self.socket).exists() and bool(self.sql("SELECT 1"))
        except pymysql.OperationalError:
            return False


def _find(program: str, beside: str = "/usr/sbin/") -> str:
    folders = [str(Path(beside).parent), os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"]
    if found := shutil.which(program, path=os.pathsep.join(folders)):
        return found
    raise RuntimeError(f"The tests need {program}. Run ./run-tests, or install Debian's mariadb-server.")
