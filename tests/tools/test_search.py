import csv
import shutil
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.tools import frequencies
from corpusmith.tools.search import index
from corpusmith.tools.search.plan import tantivy_query
from corpusmith.tools.search.query import QueryError, parse_query
from tests.support.pages import prose
from tests.support.shelf import page

PAGES = {
    "praha": page("http://www.a.cz/praha", "Praha je hlavní město.\nŘeka teče pod hradem.", "Praha"),
    "kraje": page("http://b.cz/kraje", "Ve velkých městech a na školách se píše e-mail.\nHlavní\nměsto kraje", "Kraje"),
    "hrad": page("http://b.cz/hrad", "Stojí na skále u řeky už dlouho, vedle zámku.", "Hrad"),
    "most": page("http://c.test/most", "Most cities have the castle, and who wouldn't die for it?", "Cities", "en"),
    "china": page("http://c.test/china", "我们昨天从山上回来。", "山", "zh"),
}


@pytest.fixture
def found(shelf):
    shelf.add(*PAGES.values())
    return lambda *query: [hit["url"].rpartition("/")[2] for hit in shelf.rows("search", "--", *query)]


QUERIES = {
    "mesto": "praha kraje",
    "MĚSTECH": "praha kraje",
    "skolach": "kraje",
    "škola": "kraje",
    "město řeka": "praha",
    "město AND řeka": "praha",
    "zámek OR Praha OR skála": "praha hrad",
    "řeka NOT město": "hrad",
    "řeka -město": "hrad",
    "NOT lang:cs": "most china",
    "(škola OR skála) site:b.cz": "kraje hrad",
    '"hlavní město"': "praha",
    "„hlavni mesto“": "praha",
    '"město hlavní"': "",
    "site:a.cz": "praha",
    "site:https://B.cz/ řeka": "hrad",
    "site:cz lang:en": "",
    "title:hrad": "hrad",
    "velk*": "kraje",
    '"hlavní měs*"': "praha",
    "e-mail": "kraje",
    "city": "most",
    "castles of a city": "most",
    "ve městě na řece OR (ve městě na hradě)": "praha",
    "the who": "most",
    "山上": "china",
    "上山": "",
}


def test_queries_find_their_pages(found):
    queries = {query: sorted(wanted.split()) for query, wanted in QUERIES.items()}

    assert {query: sorted(found(query)) for query in queries} == queries


def test_a_title_weighs_more_and_the_snippet_marks_the_words(found, shelf):
    shelf.add(
        page("http://c.test/long", "\n".join([*prose(1), f"{prose(2)[0]} 😀 Zebras graze. {prose(3)[0]}"]), "A", "en")
    )

    assert found("hrad") == ["hrad", "praha"]
    [hit] = shelf.rows("search", "zebra grazing")
    assert [hit["snippet"][start:end] for start, end in hit["marks"]] == ["Zebras", "graze"]
    assert hit["snippet"].startswith("… ") and hit["snippet"].endswith(" …") and len(hit["snippet"]) < 250


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "needs a word"),
        ("a AND", "a word after AND"),
        ("OR a", "a word before OR"),
        ("(a", "never closed"),
        ("a)", "no ( before"),
        ('"a b', "quotation mark"),
        ("site: a.cz", "right after site:"),
        ("lang:czech", "code such as"),
        ("a*b", "may only end"),
        ("(" * 30, "nested"),
        ("a " * 600, "longer"),
    ],
)
def test_a_bad_query_names_its_fault(query, cause):
    with pytest.raises(QueryError) as refusal:
        parse_query(query)
    assert cause in str(refusal.value)


@given(
    st.lists(
        st.one_of(st.text(max_size=5), st.sampled_from(["OR", "NOT", "(", ")", '"', "-", "*", "site:", "ab", " "]))
    )
)
def test_any_text_is_a_query_or_is_refused(parts):
    with suppress(QueryError):
        assert tantivy_query(parse_query("".join(parts)), ["cs", "en", "zh"])


def test_the_commands_refuse_a_bad_query_and_a_missing_corpus(found, shelf):
    assert "The query has a (" in shelf.refusal("search", "(a")
    assert "a word to show" in shelf.refusal("concordance", "site:a.cz")
    for command in (["search", "none", "a"], ["frequencies", "none"], ["serve", "none"], ["export", "none", "-o", "-"]):
        assert "There is no folder" in shelf.crawler.run(*command, status=2).err


def test_a_missing_extra_is_named(shelf):
    (shelf.home / "sitecustomize.py").write_text("import sys; sys.modules['tantivy'] = sys.modules['pyarrow'] = None")
    shelf.crawler.environment["PYTHONPATH"] += f":{shelf.home}"

    assert "'.[search]'" in shelf.refusal("search", "a", status=1)
    assert "'.[parquet]'" in shelf.refusal("export", "-o", "a.parquet", status=1)


def test_the_index_reads_only_new_pages_and_forgets_removed_ones(found, shelf):
    assert found("Praha") == ["praha"]
    shelf.add(page("http://a.cz/nova", "Nová Praha"))
    done = []

    index.SearchIndex(CorpusFolder(shelf.folder)).catch_up(lambda *progress: done.append(progress))
    shelf.crawler.run("remove", shelf.folder, PAGES["praha"].url)

    assert done == [(1, 1)] and found("Praha") == ["nova"]


def test_an_interrupted_index_goes_on_and_a_damaged_one_is_built_again(found, shelf, monkeypatch):
    def interrupt(done, _):
        if done == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(index, "_PAGES_PER_COMMIT", 2)
    with suppress(KeyboardInterrupt):
        index.SearchIndex(CorpusFolder(shelf.folder)).catch_up(interrupt)
    assert sorted(found("NOT nic")) == sorted(PAGES)

    (shelf.folder / "SESSION/search-index/meta.json").write_text("{")
    assert sorted(found("NOT nic")) == sorted(PAGES)


def test_searches_at_once_share_one_index_which_discard_deletes(found, shelf):
    searches = [shelf.crawler.spawn("search", shelf.folder, "mesto") for _ in range(3)]

    assert all("2 pages match" in search.wait().err for search in searches)
    shelf.crawler.run("discard", shelf.folder, "--yes")
    assert not list(shelf.folder.iterdir())


def test_an_empty_corpus_has_no_match_and_a_moved_one_keeps_its_index(shelf):
    assert shelf.rows("search", "a") == []
    shelf.add(PAGES["hrad"])
    assert shelf.rows("search", "hrad")

    shutil.move(shelf.folder, shelf.home / "moved")

    assert "1 page matches" in shelf.crawler.run("search", "moved", "hrad").err


def test_a_concordance_has_each_use_in_its_paragraph(found, shelf):
    def lines(*arguments):
        return [(line["left"], line["match"], line["right"]) for line in shelf.rows("concordance", *arguments)]

    assert lines("mesto", "--width", 12) == [
        ("je hlavní ", "město", "."),
        ("Ve velkých ", "městech", " a na"),
        ("", "město", " kraje"),
    ]
    assert lines('"hlavni mesto"') == [("Praha je ", "hlavní město", ".")]
    assert [match for _, match, _ in lines("město", "--exact")] == ["město", "město"] and not lines("mesto", "--exact")
    assert [left for left, _, _ in lines("mesto", "--sort", "left")] == ["", "Praha je hlavní ", "Ve velkých "]
    assert len({line.index("  měst") for line in shelf.ask("concordance", "mesto").splitlines()}) == 1


def test_a_concordance_of_many_pages_has_each_once_and_its_csv_no_formula(shelf):
    shelf.add(*(page(f"http://a.cz/{number}", f'=1+{number} slovo "a", b') for number in range(250)))

    header, *rows = csv.reader(shelf.ask("concordance", "slovo", "--limit", 0, "--csv").splitlines())

    assert header == ["left", "match", "right", "url"]
    assert rows == [[f"'=1+{number} ", "slovo", ' "a", b', f"http://a.cz/{number}"] for number in range(250)]


@pytest.mark.parametrize("in_memory", [1, 1000])
def test_frequencies_count_words_and_pages(shelf, monkeypatch, in_memory):
    monkeypatch.setattr(frequencies, "_WORDS_IN_MEMORY", in_memory)
    shelf.add(page("http://a.cz/", "Pes a pes, 12 psů.\nPES!"), page("http://b.cz/", "pes a"), PAGES["most"])

    assert shelf.rows("frequencies", "--lang", "cs", "--min-count", 2) == [
        {"word": "pes", "count": 4, "per_million": 571428.57, "pages": 2},
        {"word": "a", "count": 2, "per_million": 285714.29, "pages": 2},
    ]
    assert (
        shelf.ask("frequencies", "--host", "a.cz", "--keep-case", "--csv", "-n", 1).splitlines()[1]
        == "PES,1,200000.0,1"
    )
    assert "wouldn't" in shelf.ask("frequencies")


def test_a_prefix_in_a_phrase_stands_for_all_its_words(shelf):
    shelf.add(*(page(f"http://a.cz/{number}", f"velké slovo{number}") for number in range(120)))

    assert len(shelf.rows("search", '"velké slo*"', "-n", 200)) == 120
    assert "The corpus has cs" in shelf.crawler.run("search", shelf.folder, "velké lang:cz").err


def test_an_index_that_is_damaged_inside_says_what_to_delete(found, shelf):
    found("a")
    for path in (shelf.folder / "SESSION/search-index").glob("*.pos"):
        with path.open("r+b") as file:
            file.write(b"\xff" * 60)

    assert "or delete" in shelf.refusal("search", '"hlavní město" OR "most cities" OR "ve velkých"', status=1)
