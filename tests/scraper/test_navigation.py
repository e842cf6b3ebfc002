import pytest

from corpusmith.scraper.running.interpreter import StepError
from corpusmith.scraper.running.pager import next_control
from tests.support.web import Reply, in_turn, redirect
from tests.support.wrappers import page_of, run

ITEMS = '<record name="item" css="li.item"><field name="name" css="b"/>{}</record>'
BROWSER = 'runtime="browser"'
both_runtimes = pytest.mark.parametrize("runtime", ["", BROWSER], ids=["http", "browser"])


def listing(*names):
    return f"<ul>{''.join(f'<li class=item><b>{name}</b> <a href=/{name}>more</a>' for name in names)}</ul>"


def names_in(rows):
    return [row["name"] for row in rows]


@pytest.mark.parametrize(
    "pager",
    [
        '<link rel="next" href="/right">',
        '<a href="/1" rel="prev">x</a><a href="/right" rel="next nofollow">y</a>',
        '<a href="/1">‹ Předchozí</a> <a href="/right">Další ›</a>',
        '<a href="/right" aria-label="Next page"><svg></svg></a>',
        '<p><a href="/1">1</a> <b>2</b> <a href="/right">3</a> <a href="/4">4</a> <a href="/9">»</a></p>',
        '<p><a href="/1">1</a> | 2 | <a href="/right">3</a></p>',
        '<ul><li><a href="/1">1</a><li class="active"><a href="/2">2</a><li><a href="/right">3</a></ul>',
        '<div class="pagination"><a href="/9">»</a><a href="/right">›</a></div>',
        '<div class="pagination"><a href="/right">&gt;&gt;</a></div>',
        '<p><b>1-20</b> | <a href="/right">21-40</a></p>',
        '<p><a href="/1" class="on">1</a> <a href="/right">2</a></p>',
        '<a href="/right?from=20">Dalších 20 produktů</a>',
        '<div class="slider"><a href="/no">Next</a></div><a class="btn-next" href="/right"></a>',
        '<a href="/right?from=20">Načíst další</a>',
    ],
)
def test_the_next_page_is_detected(pager):
    assert next_control(page_of(pager)).get("href").startswith("/right")


@pytest.mark.parametrize(
    "pager",
    [
        '<p><a href="/1">1</a> <a href="/2">2</a> <b>3</b></p>',
        '<li class="next disabled"><a href="#">Next</a></li>',
        '<button disabled>Load more</button><a href="/news">See more</a>',
        '<a href="/list">Next</a><a href="/x">Next generation kettles</a>',
        '<table><tr><td>1<td><a href="/day2">2</a></table>',
    ],
)
def test_the_last_page_has_no_next(pager):
    assert next_control(page_of(pager)) is None


@both_runtimes
def test_a_form_is_sent_and_pages_and_details_are_read_with_its_cookie(site, runtime):
    def for_members(answer):
        return lambda request: answer if request.headers.get("cookie") == "s=1" else Reply("Who?", 403)

    form = """<form method="post" action="/find"><input type="hidden" name="key" value="k">
        <label for="q">Město:</label><input id="q" name="q"><select name="kind"><option value="1">Flat
        <option value="2">House</select><label><input type="checkbox" name="lift"> Lift</label>
        <input type="checkbox" name="sold" checked><input name="off" value="x" disabled>
        <button name="go" value="1">Search</button><button name="other">Reset</button></form>"""
    site["/"] = form
    site["/find"] = Reply(status=303, headers={"Location": "/p1", "Set-Cookie": "s=1"})
    site["/p1"] = for_members(listing("a", "b") + '<a href="/p2">Next</a>')
    site["/p2"] = for_members(listing("c") + '<a href="/p1">Next</a>')
    for name in "ac":
        site[f"/{name}"] = for_members(f"<h1>About {name}</h1>")
    rows, warnings = run(
        f"""<parameter name="city"/><start url="{site.url()}"/>
        <fill text="Město" value="{{city}}"/><fill css="select" value="house"/><fill text="Lift" value="yes"/>
        <fill text="sold" value="no"/><submit/>
        <pages>{ITEMS.format('<follow css="a"><field name="about" css="h1"/></follow>')}</pages>""",
        runtime,
        city="Ústí & okolí",
    )
    assert site.hits("/find")[0].body == b"key=k&q=%C3%9Ast%C3%AD+%26+okol%C3%AD&kind=2&lift=on&go=1"
    assert rows == [{"name": "a", "about": "About a"}, {"name": "b", "about": ""}, {"name": "c", "about": "About c"}]
    assert len(warnings) == 1
    assert f"{site.url('/b')} was answered with HTTP status 404" in warnings[0]


def test_load_more_gives_each_record_once_and_a_click_opens_details_in_place(site):
    site["/"] = f"""<h1>All</h1>{listing("a", "b").replace("href", "data-url")}<p id="about"></p>
        <button>Load more</button><script>
        const text = async (url) => (await fetch(url)).text();
        onclick = async ({{target}}) => {{
          if (target.dataset.url) about.textContent = await text(target.dataset.url);
          if (target.tagName != "BUTTON") return;
          document.querySelector("ul").insertAdjacentHTML("beforeend", await text("/more"));
          target.hidden = true;
        }};</script>"""
    site["/more"] = "<li class=item><b>c</b> <a data-url=/c>more</a>"
    for name in "abc":
        site[f"/{name}"] = f"About {name}"
    details = ITEMS.format('<follow css="a"><field name="about" css="#about"/></follow>')
    rows, warnings = run(f'<start url="{site.url()}"/><pages><field name="title" css="h1"/>{details}</pages>', BROWSER)
    assert [row for row in rows if "name" in row] == [{"name": name, "about": f"About {name}"} for name in "abc"]
    assert ([row for row in rows if "title" in row], warnings) == ([{"title": "All"}], [])


def test_a_click_that_leaves_the_list_comes_back_for_the_next_record(site):
    site["/"] = "".join(f"<li class=item onclick=\"location='/{name}'\"><b>{name}</b>" for name in "ab")
    for name in "ab":
        site[f"/{name}"] = f"<script>setTimeout(() => document.write('<h1>About {name}</h1>'), 700)</script>"
    steps = ITEMS.format('<follow css="b"><wait css="h1"/><field name="about" css="h1"/></follow>')
    rows, _ = run(f'<start url="{site.url()}"/>{steps}', BROWSER)
    assert rows == [{"name": name, "about": f"About {name}"} for name in "ab"]


def test_plain_http_says_when_a_step_needs_a_browser(site):
    site["/"] = listing("a") + "<button>Load more</button>"
    with pytest.raises(StepError, match='needs runtime="browser"'):
        run(f'<start url="{site.url()}"/><pages>{ITEMS.format("")}</pages>')


@pytest.mark.parametrize("last", ['<a href="#">Next</a>', "<a>Next</a>", '<a class="is-disabled" href="/3">Next</a>'])
def test_an_inert_next_ends_the_list_and_a_pinned_record_is_read_once(site, last):
    site["/"], site["/2"] = listing("x", "y", "a") + '<a href="/2">Next</a>', listing("x", "y", "b", "c") + last
    rows, warnings = run(f'<start url="{site.url()}"/><pages><if css="ul">{ITEMS.format("")}</if></pages>')
    assert (names_in(rows), warnings) == (["x", "y", "a", "b", "c"], [])


def test_a_failed_request_behind_load_more_fails_the_run(site):
    site["/"], site["/more"] = listing("a") + "<button onclick=\"fetch('/more')\">Load more</button>", Reply(status=500)
    with pytest.raises(StepError, match="/more was answered with HTTP status 500"):
        run(f'<start url="{site.url()}"/><pages>{ITEMS.format("")}</pages>', BROWSER)


def test_starts_are_lists_ranges_and_templates_and_a_range_may_have_gaps(site):
    for path in ("/x/00", "/x/20", "/y%20z/00", "/y%20z/10", "/y%20z/20", "/last"):
        site[path] = listing(path)
    rows, warnings = run(f"""<start url="{site.url("/{kind}/{n}")}">
        <list name="kind"><item value="x"/><item value="y z"/></list>
        <range name="n" from="0" to="25" step="10" digits="2"/></start>
        <start url="{site.url("/last")}"/>{ITEMS.format("")}""")
    assert names_in(rows) == ["/x/00", "/x/20", "/y%20z/00", "/y%20z/10", "/y%20z/20", "/last"]
    assert [site.url("/x/10") in warning for warning in warnings] == [True]


def test_open_click_a_given_next_and_a_lookup_by_url(site):
    site["/"] = "Welcome"
    site["/shop"] = '<a href="/p1"><span>Kettles</span></a>'
    site["/p1"] = listing("a") + '<a href="/p2">Onward</a>'
    site["/p2"] = in_turn(Reply(status=503), listing("b") + '<a href="/p3">Onward</a>')
    site["/who?id=a"], site["/who?id=b"] = "<h1>Ann</h1>", redirect("/who?id=a")
    lookup = ITEMS.format('<follow url="/who?id={name}"><field name="owner" css="h1"/></follow>')
    rows, _ = run(f"""<start url="{site.url()}"/><open url="/shop"/><click text="Accept" optional="yes"/>
        <click text="kettles"/><pages max="2">{lookup}<next text="Onward"/></pages>""")
    assert rows == [{"name": "a", "owner": "Ann"}, {"name": "b", "owner": "Ann"}]
    assert not site.hits("/p3")


def test_a_missing_control_and_a_lost_page_of_the_list_fail_the_run(site):
    site["/"] = listing("a") + '<a href="/gone">Next</a>'
    with pytest.raises(StepError, match="<click> in line 1 has stopped matching"):
        run(f'<start url="{site.url()}"/><click text="Search"/>{ITEMS.format("")}')
    site["/gone"] = Reply(status=403)
    with pytest.raises(StepError, match="/gone was answered with HTTP status 403"):
        run(f'<start url="{site.url()}"/><pages>{ITEMS.format("")}</pages>')


@both_runtimes
def test_robots_txt_and_the_address_rule_hold_for_links_and_parameters(web, runtime):
    site, other = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /a")
    site["/"] = listing("a") + f'<li class=item><b>b</b><a href="{other.url()}">more</a>'
    follow = ITEMS.format('<follow css="a"><field name="about" css="h1"/></follow>')
    _, warnings = run(f'<start url="{site.url()}"/>{follow}', runtime)
    assert "robots.txt" in " ".join(warnings)
    assert "not public" in " ".join(warnings)
    with pytest.raises(StepError, match="not public"):
        run(f'<parameter name="url"/><start url="{{url}}"/>{follow}', runtime, url=other.url())
    assert (site.hits("/a"), other.log) == ([], [])
