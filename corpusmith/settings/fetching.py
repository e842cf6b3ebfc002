"""How requests are sent, in a crawl or outside one."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network


@dataclass(frozen=True, slots=True)
class FetchSettings:
    """The settings that a fetcher needs, which commands without a crawl take as options."""

    delay: float = 1
    given_ip_delay: float | None = None
    timeout: float = 30
    contact: str | None = None
    allowed_networks: Sequence[IPv4Network | IPv6Network] = ()
    max_bandwidth: int | None = None

    @property
    def ip_delay(self) -> float:
        return self.delay / 4 if self.given_ip_delay is None else self.given_ip_delay
