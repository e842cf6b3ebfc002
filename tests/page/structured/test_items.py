import json

import pytest

from corpusmith.core.outcomes import PageError
from corpusmith.page.download import Download
from corpusmith.page.structured.dates import day_of
from corpusmith.page.structured.items import named_types, select
from corpusmith.page.structured.reading import describe

URL = "https://shop.test/a/page"


def read(html):
    return describe(Download(URL, html.encode(), "text/html; charset=utf-8"))


def script(*blocks):
    texts = (block if isinstance(block, str) else json.dumps(block) for block in blocks)
    return "".join(f'<script type="application/ld+json">{text}</script>' for text in texts)


@pytest.mark.parametrize(
    "block",
    [
        '{"@type": "A", "name": "x"}',
        '[{"@type": "A", "name": "x"}]',
        '{"@graph": [{"@type": "A", "name": "x"}]}',
        '<!-- {"@type": "A", "name": "x"} -->',
        '//<![CDATA[\n{"@type": "A", /* why */ "name": "x",}\n//]]>',
        '{"@type": "A" "name": "x"};',
        "{'@type': 'A', 'name': 'x'}",
        "{&quot;@type&quot;: &quot;A&quot;, &quot;name&quot;: &quot;x&quot;}",
    ],
)
def test_sloppy_json_gives_the_clean_item(block):
    assert read(script(block)).json_ld == [{"@type": "A", "name": "x"}]


def test_a_hopeless_block_spoils_no_other():
    blocks = ["", "garbage", "null", "[" * 5000, '{"a":' * 400 + "1" + "}" * 400, '{"n": NaN, "t": "a\nb"}{"m": 1e999}']
    found = read(script(*blocks, '{"k": Infinity}')).json_ld
    assert found[0]["t"] == "a\nb"
    assert found[-1] == {"k": None}
    json.dumps(found, allow_nan=False)


def test_selection_reaches_inner_items_and_fills_in_references():
    graph = [
        {"@type": "ItemList", "itemListElement": [{"@type": "Product", "name": "inner"}]},
        {"@type": ["Thing", "https://schema.org/Product"], "@id": "#p", "offers": {"@id": "#o"}},
        {"@type": "Offer", "@id": "#o", "price": 5, "itemOffered": {"@id": "#p"}},
    ]
    items = read(script({"@graph": graph})).json_ld
    outer, inner = select(items, named_types(["schema:product"]))
    assert outer["offers"] == graph[2]
    assert inner["name"] == "inner"
    assert len(list(select(items, named_types(["Product, http://schema.org/Offer"])))) == 3


def test_microdata_values_nesting_and_references():
    found = read(
        """<base href="/b/"><div itemscope itemtype="http://schema.org/Product" itemid="p1" itemref="far">
        <h1 itemprop="name alternateName">Kon<b>vice</b><script>x</script><br>bílá</h1><img itemprop=image src=i.png>
        <a itemprop=url href=k>more</a><time itemprop=releaseDate datetime=2026-04-03>soon</time>
        <p itemprop=offers itemscope itemtype="http://schema.org/Offer"><span itemprop=price content=5>five</span></p>
        <i itemprop=color>red</i><i itemprop=color>blue</i><p itemscope><i itemprop=other>1</i></p></div>
        <p id=far><meta itemprop=sku content=7></p>"""
    )
    product = {
        "@type": "Product",
        "@id": "https://shop.test/b/p1",
        **dict.fromkeys(("name", "alternateName"), "Konvice bílá"),
        "image": "https://shop.test/b/i.png",
        "url": "https://shop.test/b/k",
        "releaseDate": "2026-04-03",
        "offers": {"@type": "Offer", "price": "5"},
        "color": ["red", "blue"],
        "sku": "7",
    }
    assert found.microdata == [product, {"other": "1"}]


def test_references_in_a_ring_end_and_those_that_multiply_are_refused():
    ring = "<p id=a itemprop=x itemscope itemref=b></p><p id=b itemprop=y itemscope itemref=a></p>"
    assert read(ring).microdata == [{"y": {}}]
    level = "<div id=n{0}><p itemprop=a itemscope itemref=n{1}></p><p itemprop=b itemscope itemref=n{1}></p></div>"
    with pytest.raises(PageError, match="repeat too much"):
        read("<p itemscope itemref=n0></p>" + "".join(level.format(n, n + 1) for n in range(40)))


def test_rdfa_lite():
    found = read(
        """<p vocab="https://schema.org/" typeof="Event" resource="#e"><span property="name">Pouť</span>
        <span property="location" typeof="schema:Place"><a property="url" href="/hrad">there</a></span></p>"""
    )
    place = {"@type": "Place", "url": "https://shop.test/hrad"}
    assert found.rdfa == [{"@type": "Event", "@id": f"{URL}#e", "name": "Pouť", "location": place}]


def test_metadata_by_name():
    found = read(
        """<title> A  title </title><meta name=Description content=d><meta property=og:image content=1>
        <meta property=og:image content=2><meta property=article:modified_time content=2026-01-02>"""
    )
    assert found.named(["TITLE", "description", "og-image", "LastModified", "none"]) == {
        "TITLE": "A title",
        "description": "d",
        "og-image": ["1", "2"],
        "LastModified": "2026-01-02",
        "none": None,
    }


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *((text, "2026-04-03") for text in ("2026-04-03T23:30:00-05:00", "2026/4/3", "20260403", "3. 4. 2026")),
        *((text, "2026-04-03") for text in ("Fri, 03 Apr 2026 10:00:00 GMT", "April 3, 2026", "1775210400")),
        *[("2026", "2026"), ("2026-04", "2026-04"), ("April 2026", "2026-04"), ("04/13/2026", "2026-04-13")],
        *(
            (text, "")
            for text in (
                "03/04/2026",
                "0000-00-00",
                "1970-01-01T00:00:00Z",
                "2026-13-45",
                "soon",
                "",
                f"10:{'9' * 32} Jan 2020",
            )
        ),
    ],
)
def test_days(text, day):
    assert day_of(text) == day


def post(day, author, **more):
    return {"@type": "BlogPosting", "datePublished": day, "author": author, **more}


def marked(kind, day, inner=""):
    return f"<div itemscope itemtype=//schema.org/{kind}><meta itemprop=datePublished content={day}>{inner}</div>"


@pytest.mark.parametrize(
    ("html", "declared"),
    [
        (
            script(post("2026-04-03", [{"name": "A &amp; B"}, "C"], license={"url": "L"})),
            ("2026-04-03", "A & B; C", "L"),
        ),
        (
            script({"@graph": [post("2026", {"@id": "#a"}), {"@id": "#a", "@type": "Person", "name": "A"}]}),
            ("2026", "A", ""),
        ),
        (script({"@type": "WebPage", "datePublished": "2020"}, post("2026", "A")), ("2026", "A", "")),
        (script(post("2025", "A"), post("2026", "B")), ("", "", "")),
        (script(post("2025", "A"), post("2026", "B", url=URL)), ("2026", "B", "")),
        (script({"@type": "Product"}, post("2025", "A") | {"@type": "Review"}), ("", "", "")),
        (script(post("never", 5, license=[[]])) + "<meta name=date content=2024>", ("2024", "", "")),
        ("<meta name=author content='A\tB'><meta name=DC.rights content='All rights reserved'>", ("", "A B", "")),
        (
            "<meta property=article:author content=https://x.test/a><meta name=dc.rights content='CC BY'>",
            ("", "", "CC BY"),
        ),
        (
            marked("Article", 2026, "<a itemprop=author href=/a>A</a>").replace("itemprop", "itemProp")
            + marked("Comment", 2027),
            ("2026", "A", ""),
        ),
        (
            "<figure><a rel=license href=/photo>x</a></figure><a rel='nofollow license' href=/l>y</a>",
            ("", "", "https://shop.test/l"),
        ),
        (f"<meta name=author content={'ž' * 900}>", ("", "ž" * 250, "")),
    ],
)
def test_what_a_page_declares(html, declared):
    assert read(html).declared == declared


def test_objects_in_a_row_all_count_and_a_repair_that_drags_on_is_given_up():
    found = read(script('{"n": 1}{"n": 2}; {"n": 3,}', '{a:1,b:"x,' * 25_000, '{"n": 4}')).json_ld
    assert [item["n"] for item in found if "n" in item] == [1, 2, 3, 4]


def test_references_cannot_blow_a_selection_up():
    large = {"@id": "#large", "text": "x" * 50_000}
    items = read(script([large, *[{"@type": "Product", "offers": [{"@id": "#large"}] * 50}] * 200])).json_ld
    assert len(json.dumps(list(select(items, {"product"})))) < 2_000_000


def test_rdfa_knows_schema_org_by_any_prefix_and_no_other_vocabulary_for_it():
    found = read(
        """<p prefix="s: https://schema.org/" typeof="s:Person"><i property="s:name">A</i></p>
        <div vocab="http://xmlns.com/foaf/0.1/"><p typeof="Person"></p></div>"""
    )
    assert found.rdfa == [{"@type": "Person", "name": "A"}, {"@type": "http://xmlns.com/foaf/0.1/Person"}]
