"""Three made-up sites on loopback: flats behind a search form, exchange rates, and a directory of agencies."""

import json
import sys
import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

PORT = 8410
PER_PAGE = 3
AGENCIES = {
    "A-17": ("Reality Sever", "Brno", "1. 3. 2009"),
    "B-42": ("Domov a byt", "Praha", "15. 10. 2016"),
    "C-08": ("Moravská realitní", "Olomouc", "7. 6. 1998"),
}
# Title, city, price, area, floor, lift, agency.
FLATS = [
    ("Byt 2+kk, Veveří", "Brno", "5 490 000 Kč", "54 m²", 3, "ano", "A-17"),
    ("Byt 3+1, Žabovřesky", "Brno", "289 000 €", "78,5 m²", 1, "ne", "C-08"),
    ("Byt 1+kk, Karlín", "Praha", "6 100 000 Kč", "31 m²", 5, "ano", "B-42"),
    ("Byt 4+kk, Královo Pole", "Brno", "11 250 000 Kč", "112 m²", 6, "ano", "A-17"),
    ("Ateliér, Zábrdovice", "Brno", "", "26 m²", 4, "ne", "B-42"),
    ("Byt 2+1, Černá Pole", "Brno", "240 000 USD", "61 m²", 2, "ano", "C-08"),
    ("Byt 3+kk, Vinohrady", "Praha", "520 000 €", "88 m²", 2, "ano", "B-42"),
    ("Byt 1+1, Líšeň", "Brno", "3 980 000 Kč", "38,2 m²", 7, "ano", "A-17"),
    ("Byt 2+kk, Bystrc", "Brno", "4 750 000 Kč", "49 m²", 1, "ne", "B-42"),
]
RATES = [("Česko", "CZK", "1,000"), ("EMU", "EUR", "24,350"), ("USA", "USD", "20,81"), ("Polsko", "PLN", "5,742")]
STYLE = """body { font: 16px/1.5 sans-serif; max-width: 42em; margin: 2em auto; padding: 0 1em }
.offer, .advert { border: 1px solid #ccc; border-radius: 6px; margin: .6em 0; padding: .5em 1em }
.advert { background: #ffd } h2, p { margin: .2em 0 } td, th { padding: .2em 1em; text-align: left }"""
SEARCH = """<form action="/search"><label>Město <select name="city"><option>Praha<option>Brno</select></label>
<button>Hledat</button></form>"""
DETAIL = """<dl id="facts"></dl><script>
fetch("/api" + location.pathname).then((answer) => answer.json()).then((facts) => {
  for (const [name, value] of Object.entries(facts))
    for (const [tag, text] of [["dt", name], ["dd", value]])
      document.getElementById("facts").appendChild(document.createElement(tag)).textContent = text;
});</script>"""


def page(title, body):
    head = f'<meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>'
    return f'<!DOCTYPE html><html lang="cs">{head}<h1>{title}</h1>{body}'


def results(city, number):
    found = [(index, flat) for index, flat in enumerate(FLATS) if flat[1] == city]
    offers = [
        f'<div class="offer"><h2><a href="/flat/{index}">{title}</a></h2>'
        f'<p>Plocha: <span class="area">{area}</span></p>'
        + (f'<p><b class="price">{price}</b></p></div>' if price else "</div>")
        for index, (title, _, price, area, *_) in found[(number - 1) * PER_PAGE :][:PER_PAGE]
    ]
    offers.insert(1, '<div class="advert">Hypotéka od <b>9 990 Kč</b></div>')
    pages = [
        f"<b>{other}</b>" if other == number else f'<a href="?{urlencode({"city": city, "page": other})}">{other}</a>'
        for other in range(1, (len(found) - 1) // PER_PAGE + 2)
    ]
    return page(f"Byty: {escape(city)}", f"{SEARCH}<main>{''.join(offers)}</main><nav>{' '.join(pages)}</nav>")


def flats(path, query):
    if path == "/":
        return page("Byty na prodej", SEARCH)
    if path == "/search":
        return results(query["city"], int(query.get("page", 1)))
    title, _, _, _, floor, lift, agency = FLATS[int(path.rpartition("/")[2])]
    if path.startswith("/api/"):
        return json.dumps({"Patro": floor, "Výtah": lift, "Kancelář": agency})
    return page(title, DETAIL)


def rates(path, _):
    rows = "".join(f"<tr><td>{country}<td>{code}<td>{rate}" for country, code, rate in RATES)
    return {"/": page("Kurzy", f"<p>Platí od <b>3. 4. 2026</b><table><tr><th>Země<th>Kód<th>Kurz{rows}</table>")}[path]


def directory(_, query):
    name, seat, founded = AGENCIES[query["id"]]
    return page(name, f"<table><tr><th>Sídlo<td>{seat}<tr><th>Založeno<td>{founded}</table>")


SITES = {"127.0.0.2": flats, "127.0.0.3": rates, "127.0.0.4": directory}


def answer(site, target):
    """The status and the body."""
    parts = urlsplit(target)
    try:
        return 200, site(parts.path, dict(parse_qsl(parts.query)))
    except (LookupError, ValueError):
        return 404, page("Nenalezeno", "")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = answer(SITES[self.server.server_address[0]], self.path)
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    for address in SITES:
        threading.Thread(target=ThreadingHTTPServer((address, PORT), Handler).serve_forever, daemon=True).start()
    sys.stdout.write(f"Flats: http://127.0.0.2:{PORT}/, rates on .3, agencies on .4. Ctrl-C ends the sites.\n")
    try:
        threading.Event().wait()
    except KeyboardInterrupt:
        sys.exit()
