from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmith.core.records import Info, PageInfo
from corpusmith.tools.export.masking import masked
from corpusmith.tools.tokens import sentences, tokens_in_chunk


@pytest.mark.parametrize(
    ("language", "parted"),
    [
        ("cs", "Byla tam např. Praha. |Dne 3. 4. 2026 pršelo. |Bylo to 3. 4. 2026. |Pak ne."),
        ("cs", "Přišel Ing. J. K. Novák, Ph.D. a tzv. Velký bratr. |Viz str. 12 a č. 5."),
        ("cs", "Koupil jablka, hrušky atd. |Pak řekl: „Jdu domů.“ |„Proč?“ zeptala se… |Nic!"),
        ("cs", "Karel IV. Lucemburský dal 5 tis. Kč. |Má 5 m. |Je to dost."),
        ("cs", "1. Úvod do 20. století a Karel IV. v něm"),
        ("de", "Am 3. April kam z. B. Dr. Weber. |Er blieb."),
        ("en", "Mr. Smith of the U.S. Navy paid $3.50. |He was 30. |See No. 5, e.g. Fig. 2. |I said no. |Fine."),
        ("zh", "我们回来了。|你呢？|好"),
    ],
)
def test_sentences_end_where_a_reader_ends_them(language, parted):
    assert list(sentences(parted.replace("|", ""), language)) == parted.split("|")


@pytest.mark.parametrize(
    "parted",
    [
        "(|e-mail|)|,",
        "don't|...",
        "3,50|%",
        "https://a.test/x?y=1|.",
        "a.b@c.test|;",
        "山|上|OK",
        "हिन्दी|।",
        "👩‍👩‍👧|!",
    ],
)
def test_tokens(parted):
    assert tokens_in_chunk(parted.replace("|", "")) == parted.split("|")


@given(st.text(st.one_of(st.characters(), st.sampled_from(". !Aa3。"))))
def test_no_character_is_lost(text):
    assert "".join(sentences(text, "cs")) == text
    assert all("".join(tokens_in_chunk(chunk)) == chunk for chunk in text.split())


def mask(text, url="http://a.cz/", language="cs"):
    return masked(text, Info(url, None, None, "", PageInfo(language, 0, "", "", ""), ""), Counter())


@pytest.mark.parametrize(
    "private",
    [
        *("jan.novák+x@příklad.co.uk", "info(at)example.cz", "info [zavináč] example [tečka] cz"),
        *("+420 123 456 789", "+420777123456", "00420 777 123 456", "(+420) 777 123 456", "+1 (555) 010-4567"),
        *("777 123 456", "777123456", "602-123-456", "(555) 123-4567", "555-123-4567", "+49 (0)30 1234567"),
    ],
)
def test_addresses_and_numbers_are_masked(private):
    assert mask(f"Zde: {private}, 2 dny.") == f"Zde: {'[phone]' if private[-1].isdigit() else '[email]'}, 2 dny."


def test_numbers_are_known_by_their_country_or_their_label():
    assert (
        mask("Unter 030 / 12345678 oder Tel.: 12 34 56 78", "http://a.test/", "de")
        == "Unter [phone] oder Tel.: [phone]"
    )
    assert mask("Čísla 777 123 456 / 602 123 456") == "Čísla [phone] / [phone]"


@pytest.mark.parametrize("url", ["http://a.cz/", "http://a.de/", "http://a.com/"])
@pytest.mark.parametrize(
    "text",
    [
        *(
            "3. 4. 2026",
            "03.04.2026 10.30",
            "2026-04-03",
            "1939–1945",
            "2019/2020",
            "777 123 456 Kč",
            "250 000 000 lidí",
        ),
        *(
            "1 250 000",
            "IČO 27082440",
            "ISBN 978-80-7203-884-8",
            "@twitter a 5 @ 10",
            "192.168.10.100",
            "3.14159265358",
        ),
    ],
)
def test_other_numbers_stay(text, url):
    assert mask(text, url, "en") == text


@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("zh", "请发邮件到info@example.com谢谢，电话13812345678", "请发邮件到[email]谢谢，电话[phone]"),
        ("cs", "novak @ seznam.cz.Děkujeme, logo@2x.png", "[email].Děkujeme, logo@2x.png"),
        ("cs", "Telefon: 1 299 990 Kč, mobily 2019 2020 2021", "Telefon: 1 299 990 Kč, mobily 2019 2020 2021"),
        ("cs", "Tel.: 777 123 456 - 8.00-16.00", "Tel.: [phone] - 8.00-16.00"),
        ("cs", "777 123 456 777 654 321 a 777‑123‑456", "[phone] [phone] a [phone]"),
    ],
)
def test_masking_leaves_the_text_around(language, text, wanted):
    assert mask(text, "http://a.io/", language) == wanted
