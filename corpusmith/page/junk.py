"""Pages that have text, but none that a corpus wants."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpusmith.core.outcomes import Outcome

# In UTF-8, which gives a Chinese character the weight of three letters.
_NEARLY_EMPTY_BYTES = 100
# Error pages, challenges and parked domains are short; an article about them is not.
_NOTICE_BYTES, _TITLED_NOTICE_BYTES, _OPENING_CHARACTERS = 800, 1500, 250
_MIN_DISTINCT_SHINGLES = 0.25
# The longer a sound text, the more of it is repeats, so only the beginning of a book is checked.
_SHINGLES_CHECKED = 100_000

_NOT_FOUND = re.compile(
    r"""^\W*(error\W*|chyba\W*|fehler\W*|http\W*)?404\W*($|[|:–—-]|error|not\ found|page|chyba|str[aá]n|seite)
    | \b(error|chyba|fehler|erreur|błąd|ошибка)\W{0,3}404\b | [|:–—-]\s*404\W*$ | ^\W*not\ found\W*$
    | \b(page|file|url|article|product|content|document)\b[^.!?]{0,45}
      (not\ found|(n['’]t|not|cannot)\ be\ found|(does\ not|doesn['’]t|no\ longer)\ exist|no\ longer\ available)
    | (n['’]t|not|cannot)\ (seem\ to\ )?find\ (the|that|this|what)\ (requested\ )?(page|you)
    | (str[aá]nk|čl[aá]n[eok])[^.!?]{0,45}
      (nenalezen|nebyla?\ nalezen|neexistuje|nenašl|nenašel|nenájden|nebola?\ nájden|nepodařilo\ (najít|nalézt))
    | seite[^.!?]{0,45}(nicht\ gefunden|existiert\ (leider\ )?nicht|nicht\ (mehr\ )?verfügbar)
    | page[^.!?]{0,45}(introuvable|non\ trouvée|n['’]existe\ (pas|plus))
    | p[aá]gina[^.!?]{0,45}(n(o|ão)\ (se\ ha\ |foi\ )?encontrad|n(o|ão)\ existe
      |non\ (è\ stata\ )?trovata|non\ esiste|niet\ gevonden|bestaat\ niet)
    | stron[ay][^.!?]{0,45}nie\ (istnieje|została\ znaleziona|znaleziono) | nie\ znaleziono\ strony
    | (страниц|сторінк)[^.!?]{0,45}не\ (найден|существует|знайден|існує)
    | oldal\ nem\ található | sayfa\ bulunamadı | sidan\ (hittades|kunde)\ inte | sivua\ ei\ löy
    | ページが見つかりません | 页面不存在 | 页面未找到 | 找不到(页面|網頁) | 페이지를\ 찾을\ 수\ 없""",
    re.VERBOSE | re.MULTILINE,
)
_PARKED = re.compile(
    r"""\b(this|the)\ (domain|website|web\ page)[^!?\n]{0,60}
      \b(for\ sale|parked|has\ expired|(been|just)\ registered)
    | \.[a-z]{2,12}\ (is|may\ be)\ for\ sale | \b(buy|purchase)\ this\ domain
    | \bdomain\ (name\ )?(is\ )?(for\ sale|parking)
    | \bparked\ (free|domain) | \baccount\ has\ been\ suspended
    | dom[eé]n[au][^!?\n]{0,60}(na\ pr[oe]d[ea]j|k\ prodeji|zaparkov|je\ (již\ |už\ )?(za)?registrov|exp[ie]rov)
    | domain[^!?\n]{0,60}(zum\ verkauf|zu\ verkaufen|kaufen|geparkt|bereits\ registriert)
    | domaine[^!?\n]{0,60}(à\ vendre|en\ vente) | dom[ií]nio[^!?\n]{0,60}(en\ venta|a\ la\ venta|in\ vendita|à\ venda)
    | domena[^!?\n]{0,60}na\ sprzedaż | домен[^!?\n]{0,60}(прода[её]тся|припаркован)
    | ^welcome\ to\ nginx | ^apache2?\ \w+\ default\ page""",
    re.VERBOSE | re.MULTILINE,
)
_CHALLENGE = re.compile(
    r"""^(just\ a\ moment|one\ moment,?\ please|attention\ required|access\ denied|security\ check|robot\ check
      |ddos-guard)\W*($|\|)
    | checking\ (your\ browser|if\ the\ site\ connection) | enable\ javascript\ and\ cookies\ to\ continue
    | (verify|verifying|confirm|prove|make\ sure|making\ sure)\ (that\ )?you
      (\ are|['’]re)\ (a\ )?(human|not\ a\ (ro)?bot)
    | are\ you\ a\ (ro)?bot\? | (complete|solve)\ the\ (captcha|security\ check) | pardon\ our\ interruption
    | unusual\ traffic\ from\ your | incapsula\ incident | you\ have\ been\ blocked
    | (ne(jste|jsi)|nie\ ste)\ robot | že\ jste\ člověk | kein\ roboter\ sind | sie\ ein\ mensch\ sind
    | n['’]êtes\ pas\ un\ robot | no\ eres\ un\ robot | nie\ jesteś\ robotem | вы\ не\ робот""",
    re.VERBOSE | re.MULTILINE,
)
_NOTICES = ((Outcome.CHALLENGE, _CHALLENGE), (Outcome.PARKED_DOMAIN, _PARKED), (Outcome.SOFT_404, _NOT_FOUND))


def junk_outcome(
    title: str, paragraphs: Sequence[str], text: str, words: int, shingles: NDArray[np.uint32]
) -> Outcome | None:
    """Why the page is junk, or None. `text` is the paragraphs joined; `words` and `shingles` are computed from it."""
    size = len(text.encode())
    if size <= _TITLED_NOTICE_BYTES:
        opening = text[:_OPENING_CHARACTERS] if size <= _NOTICE_BYTES else ""
        heading = paragraphs[0] if paragraphs and len(paragraphs[0]) < 80 else ""
        prominent = f"{title[:_OPENING_CHARACTERS]}\n{heading}\n{opening}".lower()
        for outcome, phrases in _NOTICES:
            if phrases.search(prominent):
                return outcome
    if size < _NEARLY_EMPTY_BYTES:
        return Outcome.TOO_SHORT if paragraphs else None
    if _is_garbled(text, size, words):
        return Outcome.GARBLED
    ordered = np.sort(shingles[:_SHINGLES_CHECKED])
    if 1 + np.count_nonzero(ordered[1:] != ordered[:-1]) < _MIN_DISTINCT_SHINGLES * len(ordered):
        return Outcome.REPETITIVE
    return None


def is_nearly_empty(text: str) -> bool:
    return len(text.encode()) < _NEARLY_EMPTY_BYTES


def _is_garbled(text: str, size: int, words: int) -> bool:
    sample = text[:2000]
    if sample.count("?") > 0.25 * len(sample):  # a database that had no room for the script
        return True
    return size < 1.1 * len(text) and len(text) > 40 * words  # base64 and the like
