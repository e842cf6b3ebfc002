from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmith.core.outcomes import PageError
from corpusmith.crawler.pipeline.policy import Policy
from corpusmith.crawler.pipeline.workers import JobFailedError, WorkerPool
from corpusmith.page.download import Download
from corpusmith.page.nesting import bounded
from corpusmith.page.tree import parse_html
from tests.crawler.pipeline.test_workers import evaluate_all
from tests.support.pages import article

COSTLY = "<p><b>" * 1100


def repeated(pattern: str, count: int) -> str:
    return "".join(pattern.format(n=n, text=f"Row {n} of {n * 7919 % 10007}") for n in range(count))


@pytest.mark.parametrize(
    "html",
    [
        repeated("<p><font id={n}>{text}", 9000),
        repeated("<P><B class={n}><I class={n}>{text}", 2000),
        repeated("<li><strike id={n}>{text}", 3000),
        repeated("<p><font id={n}></b>{text}", 3000),
        repeated("<p><font id={n}>{text}", 3000) + "</font>" * 3000,
        "<p>" + repeated("<tt id={n}>", 200) + repeated("<p>{text}", 20_000),
        f"<p><font title='{'x' * 100_000}'>" + repeated("<p>{text}", 2000),
    ],
    ids=["font", "two", "list", "stray-ends", "late-ends", "few-open", "long-tag"],
)
def test_open_formatting_is_not_copied_without_end(html):
    tree = parse_html(html)
    assert len(tree.html) < 20_000_000
    assert tree.body.text().count("Row") == html.count("Row")


@pytest.mark.parametrize(
    "html",
    [
        "<table>" + repeated("<tr><td><font size=2>{text}", 12_000),
        "<table>" + repeated("<tr><td><div><span><center>{text}</td></tr>", 12_000),
        "<ul>" + repeated("<li><div>{text}", 12_000),
        repeated("<p><span>{text}", 12_000),
        repeated("<font size=2>{text}<br>", 12_000),
    ],
    ids=["font-in-cells", "div-in-cells", "div-in-items", "span", "font-in-font"],
)
def test_a_flat_page_of_unclosed_elements_is_stored(html):
    [result] = Policy()([Download("http://a.test/", article(1, body=html).encode())])
    assert result.outcome == "stored"
    assert parse_html(html).body.text().count("Row") == 12_000


def test_elements_that_cost_little_stay_for_wrappers_to_find():
    for html in ("<table>" + repeated("<tr><td><font>{text}", 12_000), repeated("<p><b>{text}</b>", 12_000)):
        assert bounded(html.encode()) == html.encode()


@pytest.mark.parametrize("opening", ["<div>", "<table><tr><td>", "<ul><li>", "<BLOCKQUOTE\n>"])
def test_truly_deep_nesting_is_refused(opening):
    with pytest.raises(PageError, match="nested"):
        parse_html(opening * 20_000)


async def test_a_job_cannot_take_all_the_memory(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    async with WorkerPool(evaluate_all, 1).running() as pool:
        with pytest.raises(JobFailedError, match="MemoryError"):
            await pool.run("len(bytes(2 * 10**9))")
        assert await pool.run("len(bytes(10**9))") == 10**9


@given(st.lists(st.sampled_from(["<", "</", "<b", "</font", "<font id=1>", "<td>", "<table>", "</table>", "<li>"])))
def test_any_tags_can_end_a_costly_page(parts):
    assert bounded(f"{COSTLY}{''.join(parts)}".encode()).count(b"<wbr") > 500
