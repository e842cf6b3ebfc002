"""The sites that the fixtures were made from. Their addresses are fixed, as the stored URLs hold them."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import trustme

from tests.support.pages import article, prose
from tests.support.web import Reply, Site, Web, redirect

PORT = 8430
MAIN, BLOCKED, PARKED, REMOVED, SHOP = ADDRESSES = [f"127.30.0.{number}" for number in range(1, 6)]
_CZECH = (
    "Každý večer chodíval starý mlynář k řece a poslouchal, jak voda šumí pod dřevěným mostem. Říkalo se o něm, "
    "že zná všechny ryby jménem a že mu čápi nosí zprávy z dalekých krajů.",
    "Když přišla velká povodeň, otevřel stavidla právě včas, a tak zachránil celou vesnici. Sousedé mu za to "
    "postavili na návsi lavičku, na které dodnes sedávají děti, když čekají na autobus do školy.",
)
_PRODUCTS = {"Kettle": 1250, "Mug": 89, "Teapot": 640, "Tray": 310, "Sieve": 75, "Ladle": 120}


def url(address: str, path: str = "/") -> str:
    return f"http://{address}:{PORT}{path}"


def tree(address: str, pages: int) -> list[str]:
    return [url(address), *(url(address, f"/p{number}") for number in range(1, pages))]


CZECH_PAGE, REMOVED_PAGE = url(MAIN, "/mlynar"), url(MAIN, "/p2")
NOT_STORED = {
    url(MAIN, "/copy"): "duplicate",
    url(MAIN, "/short"): "too-short",
    url(MAIN, "/gone"): "http-404",
    url(MAIN, "/old"): "redirect",
    url(MAIN, "/private"): "robots",
}
"""The outcomes of the URLs that gave no page."""
WHOLE_CORPUS = {*tree(MAIN, 30), CZECH_PAGE, *tree(BLOCKED, 3), *tree(PARKED, 12)} - {REMOVED_PAGE}
"""What a corpus holds when it has been resumed to the end."""


@contextmanager
def serving() -> Iterator[dict[str, Site]]:
    """The sites by their addresses, all healthy. Waits while another process on this machine serves them."""
    lock = os.open(Path(tempfile.gettempdir(), "corpusmith-release-sites.lock"), os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(Web(trustme.CA())) as web:
            sites = {address: web.site(address, port=PORT) for address in ADDRESSES}
            _fill_main(sites[MAIN])
            sites[BLOCKED].tree(8, fan_out=7)
            sites[PARKED].tree(12, fan_out=11)
            sites[REMOVED].tree(3)
            stock(sites[SHOP])
            yield sites
    finally:
        os.close(lock)


def stock(shop: Site, surcharge: int = 0) -> None:
    """Serves six products on two pages."""
    cards = [
        f'<li class="product"><h2>{name}</h2><span class="price">{price + surcharge} Kč</span></li>'
        for name, price in _PRODUCTS.items()
    ]
    page = '<!DOCTYPE html><html lang="cs"><title>Shop</title><h1>Kitchen</h1><ul>{}</ul>{}'
    shop["/"] = page.format("".join(cards[:4]), '<a rel="next" href="/?page=2">Next</a>')
    shop["/?page=2"] = page.format("".join(cards[4:]), "")


def _fill_main(site: Site) -> None:
    site.tree(30)
    site.robots("User-agent: *\nDisallow: /private\n")
    site.page("/", ["/p1", "/p2", "/p3", CZECH_PAGE, *NOT_STORED])
    site["/copy"] = article(site.url("/p1"))
    site["/short"] = article("short", paragraphs=[prose("short")[0][:30]])
    site["/old"] = redirect("/p3", 301)
    czech = article("", title="Mlynář", paragraphs=_CZECH, head='<meta name="author" content="Obecní kronika">')
    site["/mlynar"] = Reply(czech.encode("cp1250"), content_type="text/html; charset=windows-1250")
