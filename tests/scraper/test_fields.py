import pytest

from corpusmith.scraper.rules.elements import Field
from tests.support.wrappers import learnt, values_on

ADVERT = '<div class="banner"><h2>Sale</h2><span class="tag">9 Kč</span></div>'
RELATED = '<aside class="related"><div class="tile"><a href="/x">Mug</a><span class="price">89 Kč</span></div></aside>'


def product(name="Kettle", price="1 250,50 Kč", facts=None, before="", price_class="price"):
    facts = {"Brand": "Eta", "Weight": "1,2 kg", "Colour": "red"} if facts is None else facts
    rows = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in facts.items())
    cost = f'<p class="buy"><span class="{price_class}">{price}</span></p>' if price else ""
    main = f'<div class="product">{before}<h1>{name}</h1>{cost}<table class="facts">{rows}</table></div>'
    return f'<nav><a href="/">Home</a> <a href="/k">{name}</a></nav>{before}<main>{main}</main>{RELATED}'


@pytest.fixture(scope="module")
def wrapper():
    return learnt(product(), name="Kettle", price="1 250,50 Kč", weight="1,2 kg")


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"before": ADVERT},
        {"price_class": "cost-now"},
        {"facts": {"Power": "2 kW", "Length": "30 cm", "Brand": "Eta", "Weight": "4 kg"}},
    ],
)
def test_fields_are_found_after_a_change_of_the_template(wrapper, change):
    page = product("Toaster", "799 Kč", **{"facts": {"Brand": "Eta", "Weight": "4 kg"}} | change)
    assert values_on(wrapper, page) == [{"name": "Toaster", "price": "799 Kč", "weight": "4 kg"}]


def test_an_absent_field_is_empty_and_no_look_alike_stands_in(wrapper):
    page = product("Toaster", "", {"Brand": "Eta", "Load": "3,5 kg"}, ADVERT)
    assert values_on(wrapper, page) == [{"name": "Toaster", "price": "", "weight": ""}]


def test_another_template_gives_nothing():
    wrapper = learnt(product(), price="1 250,50 Kč", weight="1,2 kg")
    assert values_on(wrapper, "<div><p>Closed until <span>3 May</span></p><table><tr><td>1 kg</table></div>") == []


def test_types_are_detected(wrapper):
    assert [field.type for field in wrapper.all_of(Field)] == ["text", "price", "weight"]


@pytest.mark.parametrize(
    "row",
    [
        "<li>{}: {}</li>",
        "<li><b>{}:</b> {}</li>",
        "<dt>{}</dt><dd>{}</dd>",
        '<div class="row"><span class="label">{}</span><span class="value">{}</span></div>',
        "<div><div>{}:</div><div>{}</div></div>",
        "<b>{}:</b> {}<br>",
        "<div class=stat><div class=big>{1}</div><div class=small>{0}</div></div>",
    ],
)
def test_a_label_tells_equal_values_apart_wherever_its_row_moves(row):
    def page(**facts):
        return f"<h1>Flat</h1><section>{''.join(row.format(*fact) for fact in facts.items())}</section>"

    wrapper = learnt(page(Rooms=3, Floor=3, Lift=1), floor="3", rooms="3")
    assert values_on(wrapper, page(Garage=1, Floor=7, Lift="ne", Rooms=2)) == [{"floor": "7", "rooms": "2"}]
    assert values_on(wrapper, page(Rooms=2, Garage=1, Lift="ne")) == [{"floor": "", "rooms": "2"}]


@pytest.mark.parametrize(
    ("example", "value", "other", "expected"),
    [
        ("By Ann Lee | 3 May", "Ann Lee", "By Bo van Dam | 14 June", "Bo van Dam"),
        ("3. 4. 2026 Ann Lee", "Ann Lee", "12. 11. 2025 Bo van Dam", "Bo van Dam"),
        ("1. Boil it", "Boil it", "Add 2. Stir", "Add 2. Stir"),
        ("$87.11", "87.11", "$1,200.00", "$1,200.00"),
        ("It’s “new”", 'it\'s "new"', "Old", "Old"),
        ("Ann<br>Brno<br>CZ", "Brno", "Bo<br>Ústí nad Labem<br>CZ", "Ústí nad Labem"),
        ('<a href="/a.pdf">Get</a>', "/a.pdf", '<a href="b.pdf">Get</a>', "http://shop.test/b.pdf"),
    ],
)
def test_a_value_is_cut_from_its_surroundings(example, value, other, expected):
    wrapper = learnt(f'<p class="line">{example}</p>', value=value)
    assert values_on(wrapper, f'<p class="line">{other}</p>') == [{"value": expected}]


def test_cents_in_small_print_get_their_mark():
    wrapper = learnt("<p class=price>$12<sup>99</sup></p>", price="$1299")
    assert values_on(wrapper, "<p class=price>$9<sup>99</sup></p>") == [{"price": "$9,99"}]


def test_scripts_and_json_ld_are_no_place_for_a_value():
    def page(name, declared):
        return f'<script type="application/ld+json">{{"name": "{declared}"}}</script><h2 class="name">{name}</h2>'

    assert values_on(learnt(page("Kettle", "Kettle"), name="Kettle"), page("Mug", "Cup")) == [{"name": "Mug"}]


def test_a_browsers_box_and_font_decide_between_twins():
    def page(*spans):
        marks = 'data-corpusmith-box="{} 100 80 20" data-corpusmith-font="{} 400 Arial"'
        return "<div>" + "".join(f"<p><i {marks.format(x, size)}>{text}</i>.</p>" for text, x, size in spans) + "</div>"

    wrapper = learnt(page(("one", 600, 30)), big="one")
    assert values_on(wrapper, page(("two", 10, 12), ("six", 600, 30))) == [{"big": "six"}]
