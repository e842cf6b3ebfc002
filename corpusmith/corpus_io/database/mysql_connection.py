"""Opens a connection to a MySQL server, with TLS as its login asks."""

import ssl
from typing import Any

import aiomysql
from pymysql.constants import CLIENT

from corpusmith.corpus_io.database.base import DatabaseError, MySQLLogin


class _Connection(aiomysql.Connection):  # type: ignore[misc]
    """If the server offers no TLS, aiomysql still claims to use it, and sends the login in the clear."""

    async def _request_authentication(self) -> None:
        if self._ssl_context and not self.server_capabilities & CLIENT.SSL:
            if self._ssl_context.check_hostname:
                raise DatabaseError(f"The database server {self.host} offers no TLS, so it cannot be verified.")
            self.client_flag &= ~CLIENT.SSL
        await super()._request_authentication()


async def open_connection(login: MySQLLogin) -> Any:
    """Raises aiomysql's errors, and DatabaseError if the server cannot be verified."""
    connection = _Connection(
        **_endpoint(login),
        user=login.user,
        # aiomysql sends a password as Latin-1, where other clients send UTF-8.
        password=login.password.encode().decode("latin-1"),
        charset="utf8mb4",
        autocommit=True,
    )
    try:
        await connection._connect()
    except aiomysql.OperationalError as error:
        if isinstance(cause := error.__cause__, ssl.SSLCertVerificationError):
            raise DatabaseError(
                f"The certificate of the database server {login.server} is not trusted: "
                f"{cause.verify_message.rstrip('.')}. Check <ca> and <server>."
            ) from error
        raise cause or error from None  # aiomysql's own message names no cause
    return connection


def _endpoint(login: MySQLLogin) -> dict[str, Any]:
    server = login.server
    if server.startswith("/"):
        return {"unix_socket": server}
    host, colon, port = server.rpartition(":")
    if not colon or server.endswith("]"):
        host, port = server, "3306"
    return {"host": host.strip("[]"), "port": int(port), "ssl": _tls_context(login)}


def _tls_context(login: MySQLLogin) -> ssl.SSLContext | None:
    if login.tls == "off":
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if login.ca:
        try:
            context.load_verify_locations(login.ca)
        except OSError as error:
            raise DatabaseError(f"Cannot read PEM certificates from {login.ca}. Check <ca>.") from error
    elif login.tls == "verify":
        context.load_default_certs()
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context
