"""Finds the control that leads to a list's next page."""

import re
from collections.abc import Container, Iterator
from itertools import takewhile

import regex

from corpusmith.core.urls import path_of
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.locating.targets import CLICKABLE, link_of, names_of

_ARROWS = (*"›>→❯▶►⟩»", ">>", "››")
_NEXT = regex.compile(
    r"""(go\ to\ (the\ )?)?(next|older)(\ (page|posts|entries|results|\d+))? | dále | vpřed | starší(\ články)?
    | (přejít\ na\ )?(další|následující|ďalšia|ďalšie|ďalej|nasledujúca)(\ str(ana|anu|ánka|ánku))?
    | weiter | vor | vorwärts | (zur\ )?nächsten?(\ seite)? | następn[ae](\ strona)? | dalej | naslednja | sljedeća
    | következő(\ oldal)? | tovább | următoarea | (page\ )?suivante? | (página\ )?siguiente | próxim[ao] | seguinte
    | (pagina\ )?successiv[ao] | avanti | volgende | nästa | næste | neste
    | далее | следующая | впер[её]д | далі | наступна | 下一页 | 次へ | 다음""",
    regex.VERBOSE,
)
_MORE = regex.compile(
    r"""(load|show|view|see)\ (\d+\ )?more(\ \w+)? | more\ (results|items|posts|products)
    | (načíst|načti|zobrazit|ukázat|načítať|zobraziť)\ (další(ch)?|více|ďalšie|ďalších|viac)(\ \w+){,2}
    | (další(ch)?|ďalšie|ďalších|weitere|następne)\ \d+(\ \w+)?
    | (mehr|weitere(\ \w+)?)\ (laden|anzeigen) | (pokaż|załaduj|wczytaj|zobacz)\ więcej | több\ betöltése
    | (voir|charger|afficher)\ plus | (cargar|ver|mostrar)\ más | (carica|mostra)\ altr[io] | показать\ ещ[её]""",
    regex.VERBOSE,
)
_NEXT_MARK = re.compile(r"(?<![a-z])next(?![a-z])|nextpage|Next|load-?_?[mM]ore")
_PAGER_MARK = re.compile(r"pag(er|ing|inat|e-?n)|strank", re.IGNORECASE)
_SLIDER_MARK = re.compile(r"slid|swiper|carousel|gallery|slick|owl|lightbox|calendar|datepicker", re.IGNORECASE)
_CURRENT_MARK = re.compile(r"current|(?<!in)active|selected|\b(on|sel|act|cur)\b", re.IGNORECASE)
_DISABLED = re.compile(r"(?i)(disabled|inactive)(?![:\w])")
_NUMBERS = re.compile(r"(\d{1,6})(?: ?[-–] ?\d{1,6})?")
_LONGEST_LABEL, _PAGER_LEVELS = 40, 3


def next_control(page: HtmlPage, in_records: Container[Element] = ()) -> Element | None:
    """Tries the signs of a "next" control from the surest down. Those inside records, like "show more", are ignored."""
    controls = [
        control
        for control in page.root.select(CLICKABLE)
        if len(control.text) <= _LONGEST_LABEL and not any(one in in_records for one in control.upwards())
        if not control.is_unseen and not _has_around(control, _SLIDER_MARK)
    ]
    usable = list(filter(is_usable, controls))
    for candidates in (
        (control for control in usable if "next" in control.get("rel").lower().split()),
        (link for link in page.root.select("link[rel~=next i][href]") if link_of(link)),
        (control for control in usable if _is_called(control, _NEXT) and _has_around(control, _PAGER_MARK)),
        _by_number(usable),
        (control for control in usable if _is_called(control, _NEXT)),
        (control for control in usable if _has_around(control, _NEXT_MARK, levels=2)),
        # » often means the last page, so it comes after the single arrows.
        (one for arrow in _ARROWS for one in usable if one.text == arrow and _is_in_pager(one)),
        (control for control in usable if _is_called(control, _MORE) and _follows(control, in_records)),
    ):
        if found := next(candidates, None):
            return found
    return None


def is_usable(control: Element) -> bool:
    near = list(control.upwards())[:2]
    is_disabled = any(
        "disabled" in one.attributes or one.get("aria-disabled") == "true" or _DISABLED.search(one.get("class"))
        for one in near
    )
    return not is_disabled and not control.is_hidden and link_of(control) != control.page.url


def may_be_inert(control: Element) -> bool:
    """Whether a "next" link has no hook for a script. A list's last page often keeps one that does nothing."""
    return control.tag == "a" and not any(name == "onclick" or name.startswith("data-") for name in control.attributes)


def _is_called(control: Element, names: regex.Pattern[str]) -> bool:
    return any(names.fullmatch(regex.sub(r"[^\w ]", "", name.casefold()).strip()) for name in names_of(control))


def _has_around(control: Element, mark: re.Pattern[str], levels: int = _PAGER_LEVELS + 1) -> bool:
    return any(mark.search(" ".join(one.marks)) for one in list(control.upwards())[:levels])


def _is_in_pager(control: Element) -> bool:
    near = list(control.upwards())[1:_PAGER_LEVELS]
    return _has_around(control, _PAGER_MARK) or any(re.fullmatch(r"[\W\d]*\d[\W\d]*", one.text) for one in near)


def _follows(control: Element, in_records: Container[Element]) -> bool:
    """A "see more" that is a plain link far from the list leads to another section of the site."""
    if not (url := link_of(control)) or re.search(r"\d", path_of(url)):
        return True
    return any(one in in_records for around in list(control.upwards())[:3] for one in around.siblings)


def _by_number(controls: list[Element]) -> Iterator[Element]:
    """Yields the page numbers that follow the current one, which is highlighted or is no link."""
    for control in controls:
        if (numbers := _NUMBERS.fullmatch(control.text)) and not _is_current(control):
            wrapping = takewhile(lambda one: one.text == control.text, control.upwards())  # noqa: B023
            if any(_follows_current(one, int(numbers[1])) for one in wrapping):
                yield control


def _follows_current(item: Element, number: int) -> bool:
    if item.tag == "td" and not _has_around(item, _PAGER_MARK):  # a calendar
        return False
    if (node := item.node.prev) and re.fullmatch(rf"\D*\b{number - 1}\W*", node.text_content or ""):
        return True
    before = reversed(item.siblings[: item.siblings.index(item)])
    earlier = next((one for one in before if re.search(r"\d", one.text)), None)
    return earlier is not None and re.findall(r"\d+", earlier.text)[-1] == str(number - 1) and _is_current(earlier)


def _is_current(element: Element) -> bool:
    controls = element.select(CLICKABLE)
    for one in (element, *controls):
        if one.get("aria-current") not in ("", "false") or _CURRENT_MARK.search(one.get("class")):
            return True
    return not any(is_usable(one) and (one.tag != "a" or "href" in one.attributes) for one in controls)
