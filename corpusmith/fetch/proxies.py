"""Which proxy a request goes through, by the environment's variables as curl reads them."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from yarl import URL

from corpusmith.core.errors import UsageError
from corpusmith.core.sites import covering_name, is_address


class Proxies:
    """Picks a URL's proxy from what `getproxies_environment` gives. Raises UsageError for one that cannot be used."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        exempt = variables.get("no", "").lower().replace(",", " ").split()
        self._networks = [network for entry in exempt if (network := _network(entry))]
        self._names = {entry.strip(".") for entry in exempt}
        self.by_scheme: dict[str, URL] = {}
        for scheme in ("http", "https"):
            name = scheme if scheme in variables else "all"
            if name in variables and "*" not in exempt:
                self.by_scheme[scheme] = _proxy_url(name, variables[name])

    def of(self, url: URL) -> URL | None:
        proxy = self.by_scheme.get(url.scheme)
        return None if proxy is None or self._is_exempt(url) else proxy

    def _is_exempt(self, url: URL) -> bool:
        host = url.host_subcomponent or ""
        if is_address(host):
            address = ip_address(host.strip("[]"))
            return f"{host}:{url.port}" in self._names or any(address in network for network in self._networks)
        return any(covering_name(name, self._names) for name in (host, f"{host}:{url.port}"))


def _network(entry: str) -> IPv4Network | IPv6Network | None:
    with suppress(ValueError):
        return ip_network(entry.replace("[", "").replace("]", ""), strict=False)
    return None


def _proxy_url(variable: str, text: str) -> URL:
    with suppress(ValueError):
        proxy = URL(text if "://" in text else f"http://{text}")
        if proxy.scheme in ("http", "https") and proxy.raw_host:
            return proxy
    # The value is not shown, as it may hold a password.
    raise UsageError(
        f"{variable.upper()}_PROXY must name an HTTP proxy, such as http://proxy.example.cz:3128. "
        "Other kinds, such as SOCKS, cannot be used."
    )
