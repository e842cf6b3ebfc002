import json
import random

import pytest

from corpusmith.core.words import MAX_TITLE_BYTES, count_words
from tests.support.pages import article
from tests.support.series import info_rows
from tests.support.shelf import Shelf, page
from tests.support.texts import CZECH


def chinese(seed: int) -> str:
    """Of 150 characters."""
    chance = random.Random(seed)
    words = ["我们", "昨天", "晚上", "回来", "星期", "天气", "因为", "每天", "下雨", "朋友", "学校", "工作"]
    return "".join("".join(chance.choices(words, k=5)) + "。" for _ in range(15))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", 0),
        ("Jedna – dvě,\ntři 4", 5),
        ("어제 저녁에 돌아왔다", 3),
        ("我们回来了。", 5),
        ("我用Python 3.11写，很好", 7),
        ("山からかえりました", 5),
        ("เมื่อวานเรากลับมา", 5),
        ("བོད་ཀྱི་སྐད་ཡིག", 4),
        ("The sign 山 means a mountain", 6),
    ],
)
def test_words_are_counted_in_any_script(text, words):
    assert count_words(text) == words


def test_a_chain_of_dated_chinese_posts_is_no_trap_and_has_its_words(site, crawler):
    paths = [f"/2020/{1 + n // 28:02}/{1 + n % 28:02}/post" for n in range(120)]
    for n, path in enumerate(paths):
        site[path] = article(n, paths[n + 1 : n + 2], paragraphs=[chinese(n)])

    crawler.crawl(site.url(paths[0]))
    crawler.run("export", crawler.folder, "--output", out := crawler.home / "out.jsonl", "--min-words", 50)

    assert [row[9] for row in info_rows(crawler.folder)] == ["150"] * 120
    assert crawler.stats()["words"] == 150 * 120
    assert [json.loads(line)["words"] for line in out.read_text().splitlines()] == [150] * 120


def test_pages_that_were_counted_by_spaces_are_exported_by_their_true_length(crawler):
    Shelf(crawler).add(
        page("http://a.test/long", chinese(1), language="zh"), page("http://a.test/short", "你好", language="zh")
    )
    for option, expected in (("--min-words", 150), ("--max-words", 2)):
        crawler.run("export", crawler.folder, "--output", out := crawler.home / f"{expected}.jsonl", option, 50)
        assert json.loads(out.read_text())["words"] == expected


@pytest.mark.parametrize("title", ["dlouhý název " * 6000, "长" * 30_000], ids=["spaced", "unspaced"])
def test_a_title_is_bounded_when_stored_and_when_exported(site, new_crawler, title):
    crawler, older = new_crawler(), new_crawler()
    site["/"] = article(1, title=title)
    crawler.crawl(site.url())
    Shelf(older).add(page("http://a.test/", f"{CZECH} a{chr(0x316) * 40_000}", title.strip()))
    older.run("export", older.folder, "--output", out := older.home / "out.vert")

    [stored] = crawler.corpus()
    assert title.startswith(stored.title)
    assert MAX_TITLE_BYTES - 20 < len(stored.title.encode()) <= MAX_TITLE_BYTES
    assert f'title="{stored.title}"' in out.read_text()
    assert max(map(len, out.read_bytes().splitlines())) < 4096
