import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmith.page.language import ENGLISH_NAMES, UNKNOWN, identify, without_foreign
from corpusmith.page.language_hints import find_language_hints
from tests.support.pages import prose
from tests.support.texts import CZECH, SLOVAK, czech_prose, without_diacritics

ENGLISH = prose("language")[0]
WANTED = frozenset({"cs"})


@pytest.mark.parametrize("written", [str, without_diacritics])
@pytest.mark.parametrize(("text", "code"), [(CZECH, "cs"), (SLOVAK, "sk"), (ENGLISH, "en")], ids=["cs", "sk", "en"])
def test_czech_is_told_from_slovak_with_or_without_diacritics(written, text, code):
    assert identify(written(text)) == code


def test_codes_are_those_of_iso_639():
    assert identify("אתמול בערב חזרנו מההרים, שם בילינו שבוע שלם עם כל המשפחה.") == "he"
    assert identify("我們昨天晚上從山上回來，在那裡度過了整整一個星期。") == "zh"
    assert identify("") == identify("12 34 56") == UNKNOWN


def test_a_long_text_is_identified_by_more_than_its_opening():
    assert identify("\n".join([*prose(1, 20), *czech_prose(1, 100)])) == "cs"


@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\0\x7f\x85\ufdd0\uffff\U0001fffe")))
def test_any_text_gets_a_code(text):
    assert identify(f"{text} {CZECH}") in {*ENGLISH_NAMES, UNKNOWN}


def test_only_long_foreign_paragraphs_are_left_out():
    short = "All rights reserved by the author."
    assert without_foreign([CZECH, ENGLISH, short, SLOVAK], WANTED) == [CZECH, short]
    assert without_foreign([CZECH, ENGLISH, SLOVAK], {"cs", "en"}) == [CZECH, ENGLISH]


def test_a_paragraph_stays_if_it_quotes_a_foreign_text_or_address():
    quoting = f"{CZECH} „{ENGLISH}“"
    address = "Zdroj: https://example.org/" + "-".join(ENGLISH.split())
    assert without_foreign([quoting, address], WANTED) == [quoting, address]


@pytest.mark.parametrize(
    ("link", "label", "is_hint"),
    [
        ("https://example.com/cs/", "", True),
        ("https://example.com/cs-CZ/news", "", True),
        ("https://cs.example.com/", "", True),
        ("https://example.com/index.cs.html", "", True),
        ("https://example.com/?lang=cs", "", True),
        ("https://example.com/2", "Česky", True),
        ("https://example.com/2", "CZ", True),
        ("https://example.com/2", "Přečtěte si, proč jsme se přestěhovali", True),
        ("https://example.com/docs/physics", "Read the whole story here", False),
        ("https://example.com/how-to-win-in-cs-go", "How to win in CS GO", False),
    ],
)
def test_a_link_of_a_foreign_page_is_a_hint_if_it_names_the_language(link, label, is_hint):
    assert find_language_hints("https://example.com/", [link], [(link, label)], False, WANTED) == [link] * is_hint


def test_a_wanted_page_hints_at_its_own_host():
    links = ["https://example.com/a", "https://example.org/a"]
    assert find_language_hints("https://example.com/", links, [], True, WANTED) == links[:1]
