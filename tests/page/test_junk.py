import base64
import random

import pytest

from corpusmith.crawler.pipeline.policy import Policy
from corpusmith.page.download import Download
from tests.support.pages import article, prose
from tests.support.texts import CZECH, czech_prose

RUSSIAN = "Вчера вечером мы вернулись с гор, где провели целую неделю. Погода была не очень хорошей. Река Свирь рядом."


def outcome(title: str, *paragraphs: str) -> str | None:
    html = article(1, title=title, paragraphs=paragraphs)
    [result] = Policy()([Download("http://a.test/", html.encode())])
    return None if result.document else result.outcome


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("404 | Example", "Try the search.", "soft-404"),
        ("Example", "Sorry, the page you were looking for doesn’t exist.", "soft-404"),
        ("Obchod", "Požadovaná stránka nebyla nalezena.", "soft-404"),
        ("Seite nicht gefunden", "Zur Startseite", "soft-404"),
        ("example.com", "This domain may be for sale.", "parked-domain"),
        ("Hosting", "Tato doména je zaparkována u nás.", "parked-domain"),
        ("Welcome to nginx!", "Further configuration is required.", "parked-domain"),
        ("Just a moment...", "", "challenge"),
        ("Example", "Please verify you are a human.", "challenge"),
        ("Example", "Log in", "too-short"),
    ],
)
def test_a_notice_gets_its_own_outcome(title, text, expected):
    assert outcome(title, text) == expected


@pytest.mark.parametrize("title", ["Page not found: a history", "This domain is for sale", "Are you a robot?"])
def test_an_article_about_such_notices_is_kept(title):
    assert outcome(title, title, *prose(title, 8)) is None


@pytest.mark.parametrize(
    "text",
    [
        CZECH.encode().decode("cp1252", "replace"),
        CZECH.encode().decode("cp1250", "replace"),
        " ".join(czech_prose(1)).encode("cp1250").decode("cp1252", "replace"),
        RUSSIAN.encode().decode("cp1251", "replace"),
        RUSSIAN.encode("ascii", "replace").decode(),
        base64.b64encode(random.Random(1).randbytes(900)).decode(),
    ],
    ids=["utf8-as-1252", "utf8-as-1250", "1250-as-1252", "utf8-as-1251", "lost-script", "base64"],
)
def test_a_broken_encoding_is_garbled(text):
    assert outcome("Title", text) == "garbled"


@pytest.mark.parametrize(
    "text",
    [
        CZECH,
        RUSSIAN,
        "SÃO PAULO NÃO TEM PRAIA. A população não se importa, e vai à região de Santos no verão, de avião ou não.",
        "Det første døgn på øen var køligt, og søen lå død, så Søren købte øl og rødgrød med fløde til børnene på Ærø.",
        "我们昨天晚上从山上回来，在那里度过了整整一个星期。天气不太好，因为几乎每天都下雨。",
        "เมื่อวานตอนเย็นเรากลับมาจากภูเขาซึ่งเราใช้เวลาทั้งสัปดาห์อากาศไม่ค่อยดีเพราะฝนตกเกือบทุกวัน",
    ],
    ids=["cs", "ru", "pt", "da", "zh", "th"],
)
def test_a_short_text_in_any_script_is_kept(text):
    assert outcome("Title", text) is None


def test_a_text_that_repeats_itself_is_repetitive_but_a_refrain_is_not():
    assert outcome("Shoes", *["Buy cheap shoes online today"] * 40) == "repetitive"
    assert outcome("Song", *(line for verse in prose(1) for line in (verse, CZECH))) is None
