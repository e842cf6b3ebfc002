"""Replacing and dropping stored pages, on both databases, without the engine."""

import os
import random

import pytest
import tantivy

from corpusmith import Corpus
from corpusmith.core.errors import PageErasedError, UnfinishedErasureError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import Batch
from corpusmith.corpus_io.state import compaction, store
from corpusmith.corpus_io.state.erasure import Amendment
from corpusmith.page.fingerprints import fingerprint, shingles_of
from corpusmith.tools.search.finder import Finder
from corpusmith.tools.search.index import SearchIndex
from corpusmith.tools.search.query import parse_query
from tests.support.pages import prose
from tests.support.series import checked_urls
from tests.support.storage import Storage, document, urls


@pytest.fixture
def storage(tmp_path, login):
    return Storage(tmp_path / "corpus", login, file_size=4000)


def page(url, seed=None, word="", saved=""):
    paragraphs = [*prose(url if seed is None else seed), *filter(None, [word])]
    text = "\n".join(paragraphs)
    return document(url, paragraphs=paragraphs)._replace(fingerprint=fingerprint(text, shingles_of(text)), saved=saved)


def replacing(new):
    return Amendment(new.url, Outcome.STORED, document=new)


def texts(storage):
    return {record.url: record.paragraphs for record in Corpus(storage.path)}


async def test_a_replaced_page_is_there_once_and_is_no_duplicate_of_itself(storage):
    await storage.add(map(page, urls(8)))
    url = urls(8)[2]
    async with storage.open() as writer:
        await writer.commit(Batch(), [replacing(page(url, word="Edited"))])
        assert [record.url for record in Corpus(storage.path)].count(url) == 1
        assert Corpus(storage.path).get(url).paragraphs[-1] == "Edited"
        assert await storage.problems() == []
        counters = writer.state.counters

    assert checked_urls(storage.path) == [*urls(2), *urls(5, first=3), url]
    assert (counters["outcome:stored"], counters["visited"], counters.get("queued", 0)) == (8, 8, 0)
    assert counters["words"] == sum(record.words for record in Corpus(storage.path))
    assert await storage.sql("SELECT StoredPages, Words, Queued FROM Domain") == [(8, counters["words"], 0)]
    assert await storage.problems() == []


async def test_a_page_takes_the_place_of_its_copy_in_one_commit(storage):
    copy, canonical, third = urls(3)
    await storage.add([page(copy, "text")])
    async with storage.open() as writer:
        batch = await storage.batch_of(writer, [page(canonical, "text")])
        committed = await writer.commit(batch, [Amendment(copy, Outcome.DUPLICATE, canonical)])
        assert [visit.outcome for visit in committed.visits] == ["stored"]
        await writer.commit(await storage.batch_of(writer, [page(third, "text")]))
        statuses = await writer.look_up([copy, third])

    assert [(status.outcome, status.detail) for status in statuses.values()] == [("duplicate", canonical)] * 2
    assert checked_urls(storage.path) == [canonical] and await storage.problems() == []


async def test_a_page_that_returns_to_its_first_text_within_a_second_stays(storage):
    first, second = (page(urls(1)[0], seed, saved="2026-01-01T00:00:00Z") for seed in "ab")
    await storage.add([first])
    async with storage.open() as writer:
        for version in (second, first, first):
            await writer.commit(Batch(), [replacing(version)])
    assert texts(storage) == {first.url: prose("a")} and checked_urls(storage.path) == [first.url]


@pytest.mark.parametrize("is_packed", [False, True])
async def test_any_mix_of_changes_leaves_what_a_dictionary_would(storage, monkeypatch, is_packed):
    monkeypatch.setattr(store, "_SUPERSEDED_BEFORE_COMPACTION", 5)
    monkeypatch.setattr(compaction, "_STEP_BYTES", 12_000)
    chance, expected, reader, index = random.Random(1), {}, Corpus(storage.path), SearchIndex(storage.folder)

    def version(url):
        made = page(url, seed := chance.random())
        expected[url] = prose(seed)
        return made.packed() if is_packed else made

    async with storage.open() as writer:
        for turn in range(25):
            replaced, dropped, removed = (chance.sample(sorted(expected), 3) if turn > 1 else [None] * 3)[:3]
            batch = await storage.batch_of(writer, map(version, urls(3, first=3 * turn)))
            changes = [replacing(version(replaced)), Amendment(dropped, Outcome.NOINDEX)] if replaced else []
            await writer.commit(batch, changes)
            expected.pop(dropped, None)
            if removed and turn % 4 == 0:
                await writer.remove([removed])
                del expected[removed]
            assert texts(storage) == expected and len(reader) == len(expected)
            assert all(reader.get(url).paragraphs == text for url, text in expected.items())
            if turn % 3 == 0:
                hits = Finder(storage.folder, searcher := index.catch_up(lambda *_: None)).search(
                    parse_query("the"), 99
                )
                assert sorted(hit.info.url for hit in hits) == sorted(expected)
                assert searcher.num_docs == len(expected) + 1

    assert await storage.problems() == [] and not storage.folder.manifest().has_tombstones
    assert is_packed or sorted(checked_urls(storage.path)) == sorted(expected)


async def test_only_the_files_that_hold_the_page_are_rewritten(storage):
    await storage.add(map(page, urls(60)))
    before = {name: (storage.path / name).stat().st_ino for name in storage.folder.series_files()}
    async with storage.open() as writer:
        await writer.remove([urls(60)[31]])

    rewritten = [name for name, inode in before.items() if (storage.path / name).stat().st_ino != inode]
    assert len(before) >= 30 and 3 <= len(rewritten) <= 4


async def test_erasing_all_leaves_no_file_and_the_corpus_grows_again(storage):
    await storage.add(map(page, urls(9)))
    async with storage.open() as writer:
        await writer.remove(urls(9))
        assert storage.folder.series_files() == {} and texts(storage) == {}
        await writer.commit(await storage.batch_of(writer, [page("http://b.test/", urls(1)[0])]))
    await storage.add(["http://b.test/2"])
    assert checked_urls(storage.path) == list(texts(storage)) == ["http://b.test/", "http://b.test/2"]
    assert await storage.problems() == []


async def test_a_reader_goes_on_while_the_files_under_it_are_rewritten(storage):
    every = urls(60)
    await storage.add(map(page, every))
    pages = iter(Corpus(storage.path))
    first, second = next(pages), next(pages)

    async with storage.open() as writer:
        await writer.commit(Batch(), [replacing(page(every[1], "new")), replacing(page(every[40], "newer"))])
        await writer.remove([every[0], every[2], every[50]])

    rest = {record.url: record.paragraphs for record in pages}
    assert rest == {url: prose("newer" if url == every[40] else url) for url in every[3:] if url != every[50]}
    for erased in (first, second):
        with pytest.raises(PageErasedError):
            erased.original()


async def test_search_reads_only_the_new_version_of_a_replaced_page(storage):
    await storage.add(map(page, urls(20)))
    index, done = SearchIndex(storage.folder), []
    index.catch_up(lambda *_: None)
    async with storage.open() as writer:
        await writer.commit(Batch(), [replacing(page(urls(1)[0], word="Zebra"))])

    finder = Finder(storage.folder, index.catch_up(lambda *progress: done.append(progress)))

    assert len(done) == 1 and [hit.info.url for hit in finder.search(parse_query("zebra"), 9)] == urls(1)
    assert len(list(finder.search(parse_query("the"), 99))) == 20


async def test_the_search_index_goes_only_if_it_has_words_of_a_removed_page(storage):
    await storage.add([page(urls(1)[0], word="Zebra")])
    SearchIndex(storage.folder).catch_up(lambda *_: None)
    await storage.add(map(page, urls(2, first=1)))
    async with storage.open() as writer:
        await writer.remove([urls(3)[2]])
        assert tantivy.Index.open(str(storage.folder.search_index)).searcher().doc_freq("text", "zebra") == 1
        await writer.remove(urls(1))
    assert not storage.folder.search_index.exists()


async def test_a_full_disk_fails_the_removal_and_not_the_crawl(storage, monkeypatch, caplog):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    await storage.add(map(page, urls(5)))
    with monkeypatch.context() as patch:
        patch.setattr(os, "sendfile", no_room)
        async with storage.open() as writer:
            with pytest.raises(UnfinishedErasureError, match="still in"):
                await writer.remove(urls(1))
        await storage.add(urls(1, first=5))
    assert "No space left" in caplog.text and storage.folder.drafts() == []
    assert list(texts(storage)) == urls(5, first=1) and await storage.problems() == []

    async with storage.open():
        assert checked_urls(storage.path) == urls(5, first=1)


async def test_removing_queued_urls_takes_work_in_proportion_to_the_queue(tmp_path):
    async def work(size):
        storage, steps = Storage(tmp_path / f"corpus{size}"), []
        async with storage.open() as writer:
            await storage.queue(writer, urls(size))
            database = writer._database
            await database._on_thread(lambda: database._connection.set_progress_handler(lambda: steps.append(1), 100))
            await writer.remove(urls(size)[::200])
            assert writer.count("queued") == size - size // 200
        return len(steps)

    assert await work(20_000) < 12 * await work(2000)
