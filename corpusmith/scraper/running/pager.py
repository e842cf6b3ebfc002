"""Finds the control that leads to a list's next page."""

import re
from collections.abc import Container, Iterator

import regex

from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.locating.targets import CLICKABLE, link_of, names_of

_ARROWS = "›>→❯▶►⟩»"
_NEXT = regex.compile(
    r"""(go\ to\ (the\ )?)?(next|older)(\ (page|posts|entries|results|\d+))? | (přejít\ na\ )?(další|následující)(\ str(ana|anu|ánka|ánku))?
    | (ďalšia|ďalšie|ďalej|nasledujúca)(\ str(ana|ánka))? | dále | vpřed | starší(\ články)? | weiter | vor | vorwärts
    | (zur\ )?nächsten?(\ seite)? | następn[ae](\ strona)? | dalej | következő(\ oldal)? | tovább | (page\ )?suivante?
    | (página\ )?siguiente | (pagina\ )?successiv[ao] | avanti | próxim[ao] | seguinte | volgende | nästa | næste | neste
    | naslednja | sljedeća | următoarea | далее | следующая | впер[её]д | далі | наступна | 下一页 | 次へ | 다음""",
    regex.VERBOSE,
)
_MORE = regex.compile(
    r"""(load|show|view|see)\ (\d+\ )?more(\ \w+)? | more\ (results|items|posts|products)
    | (načíst|načti|zobrazit|ukázat|načítať|zobraziť)\ (další(ch)?|více|ďalšie|ďalších|viac)(\ \w+){,2}
    | (mehr|weitere(\ \w+)?)\ (laden|anzeigen) | (pokaż|załaduj|wczytaj|zobacz)\ więcej | több\ betöltése
    | (voir|charger|afficher)\ plus | (cargar|ver|mostrar)\ más | (carica|mostra)\ altr[io] | показать\ ещ[её]""",
    regex.VERBOSE,
)
_NEXT_MARK = re.compile(r"(?<![a-z])next(?![a-z])|nextpage|Next|load-?_?[mM]ore")
_PAGER_MARK = re.compile(r"pag(er|ing|inat|e-?n)|strank", re.IGNORECASE)
_SLIDER_MARK = re.compile(r"slid|swiper|carousel|gallery|slick|owl|lightbox|calendar|datepicker", re.IGNORECASE)
_CURRENT_MARK = re.compile(r"current|active|selected", re.IGNORECASE)
_LONGEST_LABEL, _PAGER_LEVELS = 40, 3


def next_control(page: Page, in_records: Container[Element] = ()) -> Element | None:
    """The surest sign wins. A control inside a record, such as its "show more", is not the page's."""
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
        "disabled" in one.attributes or one.get("aria-disabled") == "true" or "disabled" in one.get("class").split()
        for one in near
    )
    return not is_disabled and not control.is_hidden and link_of(control) != control.page.url


def _is_called(control: Element, names: regex.Pattern[str]) -> bool:
    return any(names.fullmatch(regex.sub(r"[^\w ]", "", name.casefold()).strip()) for name in names_of(control))


def _has_around(control: Element, mark: re.Pattern[str], levels: int = _PAGER_LEVELS + 1) -> bool:
    return any(mark.search(" ".join(one.marks)) for one in list(control.upwards())[:levels])


def _is_in_pager(control: Element) -> bool:
    near = list(control.upwards())[1:_PAGER_LEVELS]
    return _has_around(control, _PAGER_MARK) or any(re.fullmatch(r"[\W\d]*\d[\W\d]*", one.text) for one in near)


def _follows(control: Element, in_records: Container[Element]) -> bool:
    """A "see more" that is a plain link far from the list leads to another section of the site."""
    if not link_of(control) or re.search(r"\d", str(link_of(control)).split("/", 3)[3]):
        return True
    return any(one in in_records for around in list(control.upwards())[:3] for one in around.siblings)


def _by_number(controls: list[Element]) -> Iterator[Element]:
    """The number after the one that is marked as current, or is no link."""
    for control in controls:
        if control.text.isdecimal() and len(control.text) < 7 and not _is_current(control):
            before = str(int(control.text) - 1)
            for around in list(control.upwards())[:_PAGER_LEVELS]:
                if around.text != control.text or (around.tag == "td" and not _has_around(around, _PAGER_MARK)):
                    break
                at = around.siblings.index(around)
                earlier = next((one for one in reversed(around.siblings[:at]) if re.search(r"\d", one.text)), None)
                if (earlier and re.findall(r"\d+", earlier.text) == [before] and _is_current(earlier)) or (
                    (node := around.node.prev) and re.fullmatch(rf"\D*\b{before}\W*", node.text_content or "")
                ):
                    yield control


def _is_current(element: Element) -> bool:
    controls = element.select(CLICKABLE)
    marked = (
        one.get("aria-current") not in ("", "false") or _CURRENT_MARK.search(one.get("class"))
        for one in [element, *controls]
    )
    return any(marked) or not any(is_usable(one) and (one.tag != "a" or "href" in one.attributes) for one in controls)
