import asyncio

from corpusmith import Corpus
from corpusmith.corpus_io.database.base import columns_of, schema
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state import sessions
from tests.release import sites
from tests.release.fixtures import released_pages, unpack_corpus
from tests.support.pages import prose
from tests.support.traces import files_with, places_with

REMOVED_TEXT = prose(sites.REMOVED_PAGE)[0]


def test_the_first_writer_adds_the_columns_and_erases_what_the_release_only_hid(released, mariadb):
    async def columns():
        async with sessions.connected(CorpusFolder(released.folder), released.login, exclusive=False) as database:
            return {table: await database.columns(table) for table in schema()}

    assert places_with(REMOVED_TEXT, released, mariadb) and "Revision" not in asyncio.run(columns())["CorpusFile"]

    released.ask("retry", "--outcome", "404")

    assert asyncio.run(columns()) == {table: set(columns_of(statement)) for table, statement in schema().items()}
    assert places_with(REMOVED_TEXT, released, mariadb) == []
    assert not (released.folder / "SESSION/search-index").exists()
    assert [page.text for page in released.corpus()] == [page["text"] for page in released_pages(released)]
    assert released.ask("verify").startswith("OK: 21 pages")


def test_the_text_of_a_page_that_the_release_removed_can_be_stored_under_another_url(released, released_sites):
    main = released_sites[sites.MAIN]
    main["/original"] = main.routes["/p2"]
    released.resume(main.url("/original"))
    assert released.corpus().get(main.url("/original")).paragraphs[0] == REMOVED_TEXT


def test_a_copy_of_a_released_corpus_is_of_today_and_leaves_the_original_as_it_is(released):
    before = (released.folder / "SESSION/session.json").read_bytes()

    released.run("copy", released.folder, "--to", "backup")

    assert released.run("verify", "backup").out.startswith("OK: 21 pages")
    assert files_with(REMOVED_TEXT, released.home / "backup") == []
    assert (released.folder / "SESSION/session.json").read_bytes() == before


def test_the_card_of_a_released_corpus_does_not_pass_todays_settings_for_the_crawls(released, released_sites):
    def card(name):
        released.ask("export", "-o", str(released.home / f"{name}.jsonl"))
        return (released.home / f"{name}-jsonl.card.md").read_text()

    assert "| Settings | not recorded |" in card("before")
    released.resume(Dedup="off")
    assert "| Dedup | not recorded; from 20" in card("after")


def test_reprocess_of_a_released_corpuss_warc_files_brings_no_removed_page_back(crawler):
    unpack_corpus(crawler)
    crawler.run("reprocess", crawler.folder / "WARC", "--to", "again")
    assert files_with(REMOVED_TEXT, crawler.home / "again") == []
    assert sites.REMOVED not in "".join(page.url for page in Corpus(crawler.home / "again"))
