import pytest
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from corpusmith.page.main_text import classify_blocks, main_paragraphs, main_text, outline_page
from tests.support.pages import article, prose

LINKS = '<a href="/">Home</a> <a href="/news">News</a> <a href="/about">About us</a>'
COOKIES = '<div class="cookie-banner">We use cookies to improve your visit. <a href="/privacy">Learn more</a></div>'
PROSE = {
    "english": "The river rose overnight, and by morning {} fields lay under water. Nobody was hurt.",
    "czech": "Řeka se přes noc zvedla a ráno bylo pod vodou {} polí. Nikomu se nic nestalo.",
    "chinese": "河水一夜之间上涨，到早晨已有{}块田地被淹。没有人受伤。",
    "pseudo-words": "bado kelimu ratoso vine pulaka {} domire sato benuli karo tesimo lavu",
}
LAYOUTS = {
    "semantic": f"<nav>{LINKS}</nav><h1>Flood</h1>{{p}}<footer>© 2020 Valley News</footer>",
    "banner": f"{COOKIES}<nav>{LINKS}</nav><main>{{p}}</main><footer><p>All rights reserved.</p></footer>",
    "divs": f'<div class="menu">{LINKS}</div><div>{{div}}</div><div class="footer">Valley News, Mill Lane</div>',
    "table": f"<table><tr><td>{LINKS.replace('> <', '><br><')}</td><td>{{br}}</td></tr></table>",
}


def parse(html):
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("language", PROSE)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_plain_page_keeps_its_paragraphs_and_nothing_else(layout, language, count):
    paragraphs = [PROSE[language].format(number) for number in range(count)]
    html = LAYOUTS[layout].format(
        p="".join(f"<p>{text}</p>" for text in paragraphs),
        div="".join(f"<div>{text}</div>" for text in paragraphs),
        br="<br><br>".join(paragraphs),
    )
    assert [text for text in main_text(html) if text != "Flood"] == paragraphs


@pytest.mark.parametrize("html", ["Hello.", "<p>Hello.</p>", f"<nav>{LINKS}<p>Hello.</p>", "<body hidden>Hello."])
def test_one_short_sentence_is_text(html):
    assert main_text(html) == ["Hello."]


@pytest.mark.parametrize("html", ["", "<frameset><frame src=a></frameset>", f"<nav>{LINKS}</nav>", "<p>\u200b</p>"])
def test_a_page_without_text_gives_nothing(html):
    assert main_text(html) == []


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("tail<div><h4>Head</h4></div><p>un<b>broken</b></p>", ["tail", "Head", "unbroken"]),
        ("<b>one</b> <i>two</i><br>thr<!-- -->ee<wbr>s", ["one two", "threes"]),
        ("<table><tr><td>a<td>b</table>", ["a", "b"]),
        ("<pre>x = <b>1</b>\n\ny = 2\n</pre>a\nb", ["x = 1", "y = 2", "a b"]),
        ('<a href="/a">one</a><a href="/b">two</a>', ["one two"]),
        ('a<p hidden>x</p><i style="DISPLAY: none">x</i><script>x</script><style>x</style>', ["a"]),
        ("a<button>x</button><select><option>x</select><textarea>x</textarea>b", ["a b"]),
        ('a<span class="x sr-only">x</span><math><mi>b</mi><annotation>x</annotation></math>', ["ab"]),
        ("a<div></div>b<span></span>c", ["a", "bc"]),
        ('<p style="border: none; overflow: hidden">seen</p>', ["seen"]),
    ],
)
def test_blocks_are_what_a_reader_sees(html, texts):
    assert [block.text for block in classify_blocks(parse(html))] == texts


def test_classified_blocks_include_menus_in_their_place():
    first, second = PROSE["english"].format(1), PROSE["english"].format(2)
    blocks = classify_blocks(parse(f"<p>{first}</p><nav>{LINKS}</nav><p>{second}</p>"))
    assert [(block.text, block.kept) for block in blocks] == [
        (first, True),
        ("Home News About us", False),
        (second, True),
    ]


@pytest.mark.parametrize("name", ['class="has-sidebar"', 'class="modal-open"', 'class="section" id="navigation"'])
def test_text_is_kept_in_a_wrapper_named_like_boilerplate(name):
    paragraphs = [PROSE["english"].format(number) for number in range(20)]
    lead, rest = "<p>".join(paragraphs[:10]), "<p>".join(paragraphs[10:])
    assert main_text(f"<div><p>{lead}</div><div {name}><p>{rest}</div>") == paragraphs


def test_a_footer_that_was_not_read_is_still_a_classified_block():
    article = "".join(f"<p>{PROSE['english'].format(number)}</p>" for number in range(30))
    last = classify_blocks(parse(f"{article}<footer><p>Valley News, Mill Lane</p></footer>"))[-1]
    assert (last.text, last.kept) == ("Valley News, Mill Lane", False)


def test_documentation_keeps_lists_tables_and_code():
    prose = "Call the function with a path, and it returns the lines of that file. It takes two options."
    html = (
        f'<nav>{LINKS}</nav><div class="body"><h1>Reading</h1><p>{prose}</p><ul><li>Strict mode<li>Lazy mode</ul>'
        "<table><tr><td>limit<td>Lines to read</table><pre>lines = read(path)</pre><p>Errors are raised at once.</p>"
    )
    assert {prose, "Lazy mode", "Lines to read", "lines = read(path)"} <= set(main_text(html))


def test_depth_is_unlimited():
    text = PROSE["english"].format(3)
    assert main_text("<div><span>" * 3000 + text) == [text]


def test_a_huge_page_keeps_its_text():
    paragraphs = [PROSE["english"].format(number) for number in range(20_000)]
    assert main_text("<p>" + "<p>".join(paragraphs)) == paragraphs


def test_pages_classified_together_give_what_each_gives_alone():
    pages = [article(number, ["/a", "/b"], paragraphs=prose(number, number % 7)) for number in range(40)]
    pages[3:3] = ["", "<p>Hello.", "<p>" + "<p>".join(prose(1, 2000)), "bare text", pages[5]]

    assert main_paragraphs([outline_page(parse(html)) for html in pages]) == [main_text(html) for html in pages]
