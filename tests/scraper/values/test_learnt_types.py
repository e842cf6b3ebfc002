"""A type is learnt from one page, and must hold for the others."""

import asyncio

from corpusmith.scraper.running.rows import kinds_of
from corpusmith.scraper.running.runner import rows_on
from tests.support.wrappers import learnt, page_of


def test_a_rating_learnt_from_a_whole_number_keeps_a_later_fraction():
    page = '<h1>Kettle</h1><p>Hodnocení: <b class="rating">{}</b></p>'
    wrapper = learnt(page.format("4"), rating="4")
    [row] = asyncio.run(rows_on(wrapper, page_of(page.format("4,5"))))
    assert row.as_json(kinds_of(wrapper)[row.kind])["typed"] == {"rating": {"value": 4.5}}
