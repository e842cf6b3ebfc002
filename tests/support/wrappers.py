"""Wrappers, learnt or written, and run in this process."""

import asyncio
from pathlib import Path

from corpusmith.scraper.learning.examples import picks_for
from corpusmith.scraper.learning.learner import learn
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import HtmlPage
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.xml import read_wrapper, xml_of
from corpusmith.scraper.running.interpreter import Interpreter
from corpusmith.scraper.running.runner import parameters_for, rows_on, run_wrapper
from corpusmith.settings.fetching import FetchSettings


def page_of(body: str) -> HtmlPage:
    return HtmlPage("http://shop.test/list", f'<!DOCTYPE html><html lang="cs"><body>{body}')


def learnt(body: str, in_records: str = "", **examples: str | list[str]) -> Wrapper:
    """Through its XML, as users have it."""
    page = page_of(body)
    given = {name: [values] if isinstance(values, str) else values for name, values in examples.items()}
    picks, missing = picks_for(page, given, in_records.split())
    assert not missing
    return read_wrapper(xml_of(Wrapper(children=tuple(learn(DomScope(page.root), picks)))), "learnt.xml")


def written(steps: str, attributes: str = "") -> Wrapper:
    return read_wrapper(f"<wrapper {attributes}>{steps}</wrapper>".encode(), "w.xml")


def values_on(wrapper: Wrapper, body: str) -> list[dict]:
    return [row.values for row in asyncio.run(rows_on(wrapper, page_of(body)))]


def run(steps: str, attributes: str = "", **parameters: str) -> tuple[list[dict], list[str]]:
    """The rows' values, and the warnings."""
    wrapper, rows = written(steps, attributes), []
    interpreter = Interpreter(wrapper, rows.append)
    asyncio.run(run_wrapper(interpreter, parameters_for(wrapper, parameters), FetchSettings(0, timeout=10), Path()))
    return [row.values for row in rows], interpreter.health.warnings()
