from dataclasses import replace

import pytest

from corpusmith.scraper.learning.examples import picks_for
from corpusmith.scraper.learning.learner import learn
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.rules.elements import Wrapper
from tests.support.wrappers import learnt, page_of, values_on

ITEMS = [("Kettle", "1 250 Kč"), ("Mug", "89 Kč"), ("Toaster", ""), ("Pan", "640 Kč"), ("Lid", "75 Kč")]
OTHERS = [("Fork", ""), ("Knife", "120 Kč"), ("Spoon", "35 Kč")]
ADVERT = '<div class="ad"><img src="a.png"><p>Loans from <b>5 Kč</b></p></div>'


def cards(items):
    tiles = [
        f'<div class="card {"odd" if index % 2 else "even"}"><h3><a href="/{name}">{name}</a></h3>'
        + '<span class="badge">new</span>' * (index == 2)
        + f'<span class="price">{price}</span>' * bool(price)
        + '<span class="stock">in stock</span></div>'
        for index, (name, price) in enumerate(items)
    ]
    return [tiles[0], ADVERT, *tiles[1:]]


LAYOUTS = {
    "cards": lambda items: f"<main>{''.join(cards(items))}</main>",
    "grid": lambda items: "".join(f'<div class="row">{"".join(cards(items)[at : at + 3])}</div>' for at in (0, 3)),
    "table": lambda items: (
        "<table><tr><th>Name<th>Price<th>Post"
        + "".join(f"<tr><td>{name}<td>{price}<td>99 Kč" for name, price in items)
        + '<tr><td colspan="3">Advert</table>'
    ),
    "bare table": lambda items: f"<table>{''.join(f'<tr><td>{n}<td>{p}<td>99 Kč' for n, p in items)}</table>",
    "list": lambda items: f"<ul>{''.join(f'<li><a>{n}</a> ' + f'<b>{p}</b>' * bool(p) for n, p in items)}</ul>",
    "sale": lambda items: "".join(
        f"<article><h3>{n}</h3><p>{'<del><b class=sum>9 Kč</b></del>' * (n != 'Kettle')}"
        + f"{f'<b class=sum>{p}</b>' * bool(p)}</p></article>"
        for n, p in items
    ),
    "two rows": lambda items: (
        "<table>"
        + "".join(f"<tr class=top><td class=a><b>{n}</b><tr><td class=b><b>{p}</b><tr class=gap>" for n, p in items)
        + "</table>"
    ),
    "definitions": lambda items: f"<dl>{''.join(f'<dt>{n}' + f'<dd>{p}' * bool(p) for n, p in items)}</dl>",
    "flat": lambda items: "".join(f"<h3>{n}</h3>" + f"<p>{p}</p>" * bool(p) for n, p in items) + "<hr><p>Footer</p>",
}


def rows(items):
    return [{"name": name, "price": price} for name, price in items]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_examples_give_all_records_without_adverts_and_with_gaps(layout):
    page = LAYOUTS[layout]
    wrapper = learnt(page(ITEMS), name=["Kettle", "Mug"], price=["1 250 Kč", "89 Kč"])
    assert values_on(wrapper, page(ITEMS)) == rows(ITEMS)
    assert values_on(wrapper, page(OTHERS)) == rows(OTHERS)
    assert values_on(wrapper, page(OTHERS[1:2])) == rows(OTHERS[1:2])


@pytest.mark.parametrize("layout", ["cards", "grid", "table", "bare table", "list"])
def test_one_marked_value_finds_its_record_and_the_similar_ones(layout):
    page = LAYOUTS[layout]
    wrapper = learnt(page(ITEMS), "name price", name="Mug", price="89 Kč")
    assert values_on(wrapper, page(ITEMS)) == rows(ITEMS)


def test_records_survive_renamed_classes():
    wrapper = learnt(LAYOUTS["cards"](ITEMS), name=["Kettle", "Mug"], price=["1 250 Kč", "89 Kč"])
    renamed = LAYOUTS["cards"](OTHERS).replace('"card ', '"tile ').replace('"price"', '"cost"')
    assert values_on(wrapper, renamed) == rows(OTHERS)


def test_a_page_has_several_kinds_of_record_and_fields_of_its_own():
    def page(title, items, shops):
        branches = "".join(f"<tr><td>{town}<td>{hours}" for town, hours in shops)
        return f"<h1>{title}</h1>{LAYOUTS['cards'](items)}<table>{branches}</table>"

    example = page("Kitchen", ITEMS, [("Brno", "9–17"), ("Zlín", "8–16")])
    wrapper = learnt(example, "name town hours", title="Kitchen", name="Mug", price="89 Kč", town="Brno", hours="9–17")
    found = values_on(wrapper, page("Table", OTHERS, [("Cheb", "7–12")]))
    assert found == [*rows(OTHERS), {"town": "Cheb", "hours": "7–12"}, {"title": "Table"}]


def test_records_inside_records_repeat_the_outer_fields():
    def page(**groups):
        return "".join(f"<section><h2>{name}</h2>{LAYOUTS['list'](items)}</section>" for name, items in groups.items())

    wrapper = learnt(page(Pots=ITEMS, Cutlery=OTHERS), "group name price", group="Pots", name="Mug", price="89 Kč")
    found = values_on(wrapper, page(Sale=OTHERS[1:]))
    assert found == [*({"group": "Sale"} | row for row in rows(OTHERS[1:])), {"group": "Sale"}]


def test_a_whole_list_is_told_from_another_that_looks_like_it():
    def page(tools, foods):
        lists = (("Tools", tools), ("Ingredients", foods))
        return "".join(f"<h2>{head}:</h2><ul>{''.join(f'<li>{one}' for one in items)}</ul>" for head, items in lists)

    wrapper = learnt(page(["pan", "lid"], ["egg", "salt", "oil"]), foods=["egg", "salt", "oil"])
    assert values_on(wrapper, page(["pot"], ["rice", "<b>2</b> figs"])) == [{"foods": ["rice", "2 figs"]}]


@pytest.mark.parametrize("separator", ["<br>", ", ", " | "])
def test_a_list_inside_one_element_is_split(separator):
    wrapper = learnt(f'<p class="tags">{separator.join(["red", "big", "old"])}</p>', tags=["red", "big"])
    assert values_on(wrapper, f'<p class="tags">new{separator}very small</p>') == [{"tags": ["new", "very small"]}]


def test_codes_are_cut_from_their_lines_by_their_build():
    page = "<ul><li>Lee v. Roe, 25-CV-164 (Wake)<li>In re 3M, 24-BC-7 (Dare)<li>Doe 9-X-12<li>No code</ul>"
    assert values_on(learnt(page, code=["25-CV-164", "24-BC-7"]), page) == [
        {"code": ["25-CV-164", "24-BC-7", "9-X-12"]}
    ]


def test_cells_that_span_rows_or_columns_shift_nothing():
    page = """<table><tr><td><b>Day</b><td><b>Film</b><td><b>Hall</b><td><b>Price</b>
        <tr><td rowspan=2>Mon<td>Kolja<td>A<td rowspan=2>120 Kč<tr><td>Pelíšky<td>B
        <tr><td>Tue<td colspan=2>Samotáři<td>90 Kč</table>"""
    wrapper = learnt(page, "day film hall price", day="Mon", film="Kolja", hall="A", price="120 Kč")
    assert [list(row.values()) for row in values_on(wrapper, page)] == [
        ["Mon", "Kolja", "A", "120 Kč"],
        ["Mon", "Pelíšky", "B", "120 Kč"],
        ["Tue", "Samotáři", "", "90 Kč"],
    ]


def test_icons_tell_the_parts_of_a_record_apart():
    def job(title, **facts):
        parts = "".join(f'<li><i class="icon-{icon}"></i> {text}' for icon, text in facts.items())
        return f"<article><h2>{title}</h2><ul>{parts}</ul></article>"

    page = job("Cook", firm="Alfa", pin="Brno") + job("Driver", pin="Zlín") + job("Mason", firm="Gama")
    found = values_on(learnt(page, "title firm city", title="Cook", firm="Alfa", city="Brno"), page)
    assert [(row["firm"], row["city"]) for row in found] == [("Alfa", "Brno"), ("", "Zlín"), ("Gama", "")]


def test_a_sidebar_and_a_hidden_template_are_no_records():
    wrapper = learnt(LAYOUTS["cards"](ITEMS), "name price", name="Mug", price="89 Kč")
    template = cards([("{{name}}", "{{price}}")])[0].replace("<div", "<div hidden", 1)
    assert values_on(wrapper, f"<main>{template}<aside>{''.join(cards(OTHERS))}</aside></main>") == []


def test_a_named_record_is_learnt_from_a_page_with_one_result():
    page = page_of(LAYOUTS["cards"](ITEMS[:1]))
    picks, _ = picks_for(page, {"name": ["Kettle"], "price": ["1 250 Kč"]}, {"name", "price"})
    steps = learn(DomScope(page.root), [replace(pick, record="item") for pick in picks])
    assert values_on(Wrapper(children=tuple(steps)), LAYOUTS["cards"](OTHERS)) == rows(OTHERS)
