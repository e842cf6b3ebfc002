"""From typed example values to the elements that the user meant."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from corpusmith.scraper.learning.cutting import shared_cut
from corpusmith.scraper.learning.learner import Pick, Repeats
from corpusmith.scraper.learning.occurrences import Occurrence, PageText, common_ancestor, likelihood, series_among
from corpusmith.scraper.learning.repetition import Repetition, repeats, repetition_around
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import Element, HtmlPage

_NEARNESS, _IN_A_RECORD = 2.0, 3.0


def picks_for(
    page: HtmlPage, examples: Mapping[str, Sequence[str]], in_records: Container[str] = ()
) -> tuple[list[Pick], list[tuple[str, str]]]:
    """Returns the picks, and each name and value not on the page. Fields `in_records` repeat even with one example."""
    text = PageText(page)
    found = {name: {value: text.occurrences(value) for value in values} for name, values in examples.items()}
    missing = [(name, value) for name, values in found.items() for value, places in values.items() if not places]
    found = {name: {value: places for value, places in values.items() if places} for name, values in found.items()}
    picks: dict[str, Pick] = {}
    anchors = page.root.select("h1", 1)
    repetitions: list[Repetition] = []
    # The least ambiguous come first, as they show where the others are.
    for name in sorted(filter(found.get, found), key=lambda name: (len(examples[name]) == 1, _choices(found[name]))):
        if len(examples[name]) > 1:
            pick = _series(name, found[name], repetitions)
        else:
            [places] = found[name].values()
            if name in in_records:
                places = [one for one in places[:20] if repeats(one.element, DomScope(page.root))] or places
            taken = [(other.elements[0], other.cut) for other in picks.values()]
            places = [one for one in places if (one.element, one.cut) not in taken] or places
            best = max(places, key=lambda one: likelihood(one, name) + _closeness(one.element, anchors, repetitions))
            pick = Pick(name, [best.element], best.cut, Repeats.WITH_OTHERS)
            anchors.append(best.element)
        picks[name] = pick = replace(pick, repeats=Repeats.AS_RECORDS) if name in in_records else pick
        if pick.repeats is not Repeats.WITH_OTHERS and (
            around := repetition_around(pick.elements, DomScope(page.root))
        ):
            repetitions.append(around)
    return [picks[name] for name in examples if name in picks], missing


def _choices(by_value: Mapping[str, Sequence[Occurrence]]) -> float:
    return sum(map(len, by_value.values())) / len(by_value)


def _series(name: str, by_value: Mapping[str, Sequence[Occurrence]], known: Sequence[Repetition]) -> Pick:
    def rank(series: tuple[float, list[Occurrence]]) -> float:
        return series[0] + _closeness(series[1][0].element, (), known)

    members = max(series_among(list(by_value.values()), name), key=rank)[1]
    elements = list(dict.fromkeys(member.element for member in members))
    examples = [(member.element, member.value, member.cut) for member in members]
    cut = shared_cut(examples) if len(members) > 1 else members[0].cut
    return Pick(name, elements, cut, Repeats.WITH_OTHERS if cut.split and not elements[1:] else Repeats.AS_LIST)


def _closeness(element: Element, anchors: Sequence[Element], known: Sequence[Repetition]) -> float:
    """A bonus for lying in a known record or near the other fields' elements."""
    if any(len(one.members[0].children) > 1 and one.member_around(element) for one in known):
        return _IN_A_RECORD
    steps = (element.depth + anchor.depth - 2 * common_ancestor([element, anchor]).depth for anchor in anchors)
    return _NEARNESS * max((0.9**count for count in steps), default=0)
