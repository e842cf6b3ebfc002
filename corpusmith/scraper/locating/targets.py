"""The elements that a rule means: by its `css`, its `text` or what was learnt."""

from collections.abc import Sequence
from itertools import pairwise

from corpusmith.core.urls import as_requested
from corpusmith.scraper.locating.finder import DomScope, all_matches, best_match
from corpusmith.scraper.locating.labels import has_label, label_of, plain_label
from corpusmith.scraper.locating.locator import Locator
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.scoring import Scorer

CONTROLS = "input, select, textarea"
CLICKABLE = "a, button, summary, input[type=submit], input[type=button], input[type=image], [role=button], [onclick]"


def by_locators(locators: Sequence[tuple[Locator, bool]], scope: DomScope) -> list[Element]:
    """Applies locators in turn, each inside the matches of the one before, for the best match or for all."""
    found = [scope.root]
    for level, (locator, wants_all) in enumerate(locators):
        if not locator.steps:
            continue
        scopes = list(map(DomScope, found)) if level else [scope]
        if wants_all:
            found = [member for one in scopes for member in all_matches(locator, one)]
        else:
            found = [match.element for one in scopes if (match := best_match(Scorer(locator), one))]
    return found


def by_css(css: str, text: str, label: str, scope: DomScope) -> list[Element]:
    found = list(dict.fromkeys(scope.select(css)))
    # In a record, `div` means one inside it, if there is any.
    found = [element for element in found if element is not scope.root] or found
    if label:
        found = [element for element in found if has_label(element, scope.root, plain_label(label))]
    return _named(found, text) if text else found


def by_text(text: str, scope: DomScope, usual: str) -> list[Element]:
    """Finds elements by their text or label, trying those that match the selector `usual` first."""
    if usual and (found := _named(scope.select(usual), text)):
        return found
    found = _named([element for element in scope.select("body *") if not element.is_unseen], text)
    around = {element.parent for element in found}
    return [element for element in found if element not in around]


def _named(elements: list[Element], text: str) -> list[Element]:
    wanted = plain_label(" ".join(text.split()))
    names = {element: list(map(plain_label, names_of(element))) for element in elements}
    return [one for one in elements if wanted in names[one]] or [
        one for one in elements if any(wanted in name for name in names[one])
    ]


def names_of(element: Element) -> list[str]:
    """Returns the texts by which a user might name an element: its own, its labels, its title and so on."""
    names = [element.get(attribute) for attribute in ("aria-label", "title", "placeholder")]
    if element.tag not in ("input", "select", "textarea"):
        return list(filter(None, [element.text, *names, *(image.get("alt") for image in element.select("img", 1))]))
    labels = [label for label in element.page.labels if label.get("for") == element.get("id") != ""]
    if around := element.closest("label"):
        names.append(around.text.replace(element.text, "") if element.text else around.text)
    if element.get("type").lower() in ("submit", "button", "image", "radio", "checkbox"):
        names.append(element.get("value"))
    names += [element.get("alt"), element.get("name")]
    if not (labels or around):
        names.append(label_of(element).text)
    return list(filter(None, [*(label.text for label in labels), *names]))


def link_of(element: Element) -> str | None:
    """Returns the URL of a link, or None if it has none or only a fragment."""
    reference = element.get("href").strip()
    return as_requested(reference, element.page.base) if reference and reference[0] != "#" else None


def link_at(element: Element) -> Element | None:
    """Returns the link around an element, or else the first inside it."""
    return next(filter(link_of, [element.closest("a") or element, *element.select("a[href]")]), None)


def with_siblings(roots: Sequence[Element]) -> list[DomScope]:
    """Extends each record to the next one. The last is no longer than the longest, or it would take in a footer."""
    places = {
        one: index for parent in {root.parent for root in roots} if parent for index, one in enumerate(parent.children)
    }
    ends = {root: places[after] for root, after in pairwise(roots) if root.parent is after.parent and root in places}
    longest = max((end - places[root] for root, end in ends.items()), default=len(places))
    return [
        DomScope(
            root, root.siblings[places[root] + 1 : ends.get(root, places[root] + longest)] if root in places else ()
        )
        for root in roots
    ]
