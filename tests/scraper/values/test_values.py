import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmith.scraper.values import Format, ValueType, detect, parse, parts_of


@pytest.mark.parametrize(
    ("text", "language", "type", "parts"),
    [
        ("42", "", "integer", [42]),
        ("−1\u2009250", "cs", "integer", [-1250]),
        ("1,250", "en", "integer", [1250]),
        ("1.250", "de", "integer", [1250]),
        ("1,250", "cs", "number", [1.25]),
        ("1.250", "de-CH", "number", [1.25]),
        ("0,125", "en", "number", [0.125]),
        ("4.0", "", "number", [4.0]),
        ("1,234,567.5", "cs", "number", [1234567.5]),
        ("Áno", "", "yes/no", [True]),
        ("nem", "", "yes/no", [False]),
        ("1\xa0250,50\xa0Kč", "", "price", [1250.5, "CZK"]),
        ("1.250,50 €", "en", "price", [1250.5, "EUR"]),
        ("1.250 Kč", "en", "price", [1250, "CZK"]),
        ("1,659 €", "de", "price", [1.659, "EUR"]),
        ("od 1 250 Kč", "", "price", [1250, "CZK"]),
        ("Cena: 990 Kč vč. DPH", "", "price", [990, "CZK"]),
        ("4 500 000 Kč / měsíc", "", "price", [4_500_000, "CZK"]),
        ("85 000 Kč/m2", "", "price", [85_000, "CZK"]),
        ("4,5 mil. Kč", "", "price", [4_500_000, "CZK"]),
        ("1 250,- Kč", "", "price", [1250, "CZK"]),
        ("1 250,–", "", "price", [1250, None]),
        ("12 990 Ft", "", "price", [12990, "HUF"]),
        ("49,99zł", "", "price", [49.99, "PLN"]),
        ("$12.99 each", "", "price", [12.99, "$"]),
        ("$1,299 CAD", "", "price", [1299, "CAD"]),
        ("$1.2M", "", "price", [1_200_000, "$"]),
        ("-£.75", "", "price", [-0.75, "GBP"]),
        ("CHF 1’250.50", "", "price", [1250.5, "CHF"]),
        ("₹12,50,000", "", "price", [1_250_000, "INR"]),
        *((f"85 {unit}", "", "area", [85, "m²"]) for unit in ("m²", "m2", "m 2")),
        ("1,2 ha", "", "area", [1.2, "ha"]),
        ("1,200 Sq. Ft.", "en", "area", [1200, "ft²"]),
        ("cca 12km", "", "length", [12, "km"]),
        ("12 ft", "", "length", [12, "ft"]),
        ("2.5 lbs", "", "weight", [2.5, "lb"]),
        ("https://example.cz/a?b=1", "", "url", []),
    ],
)
def test_one_value_shows_its_type(text, language, type, parts):
    format = detect([text], language)
    assert format.type == type
    assert parse(text, format) == dict(zip(parts_of(format.type), parts, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        *("3. 4. 2026", "03.04.26", "3. dubna 2026", "pátek 3. dubna 2026 v 14:30", "3. apríla 2026"),
        *("3 kwietnia 2026 r.", "2026. 04. 03.", "2026. április 3.", "Freitag, 3. April 2026", "3 de abril de 2026"),
        *("2026-04-03", "2026-04-03T23:30:00+02:00", "4/3/2026", "4/3/26", "03-Apr-2026", "3rd of April 2026"),
        *("Apr. 3, 2026", "Friday, April 3rd, 2026 at 9:05 PM EST", "Published: April 3, 2026"),
    ],
)
def test_spellings_of_a_date(text):
    assert parse(text, detect([text], "en-US")) == {"value": "2026-04-03"}


@pytest.mark.parametrize(
    "text",
    [
        *("", "It sold for $5 last year", "The court met on April 3, 2026", "Prodej bytu 85 m²", "200 g flour"),
        *("2 cups flour", "3+kk", "3+1", "23-1045", "007", "110 00", "777 123 456", "+420 777 123 456", "5G"),
        *("(555) 123-4567", "8594001234567", "1.2.10", "192.168.100.200", "10-20", "100–200 Kč", "$5 - $10", "12:30"),
        *("20 x 30 cm", "90 km/h", "5 ks", "TOP 10", "yesterday", "April 2026", "3. 4.", "31. 2. 2026", "$12 99"),
        *("1.–3. 4. 2026", "3 apples 2026", "No information", "/a/b.html", "www.example.cz", "NaN", "1e999"),
    ],
)
def test_what_only_resembles_a_value_stays_text(text):
    assert detect([text], "cs") == Format()


@pytest.mark.parametrize(
    ("texts", "language", "format"),
    [
        (["$5", "Price on request", "", "–", "$7.50"], "", Format(ValueType.PRICE, ".")),
        (["5", "five", "7", "seven"], "", Format()),
        (["90210", "10001", "02134", "60601"], "", Format()),
        (["1", "2", "3", "2,5"], "", Format(ValueType.NUMBER, ",")),
        (["1,250", "3,5"], "en", Format(ValueType.NUMBER, ",")),
        (["3/4/2026", "25/4/2026"], "en-US", Format(ValueType.DATE, order="DMY")),
        (["3/4/2026", "4/25/2026"], "cs", Format(ValueType.DATE, order="MDY")),
        (["3/4/2026"], "en-GB", Format(ValueType.DATE, order="DMY")),
        (["3/4/2026"], "", Format(ValueType.DATE)),
    ],
)
def test_a_column_decides_together(texts, language, format):
    assert detect(texts, language) == format


@pytest.mark.parametrize(
    ("text", "type", "parts"),
    [
        ("Only 3 left in stock", "integer", [3]),
        ("7", "number", [7.0]),
        ("Prodej bytu 3+1 120 m², Brno", "area", [120, "m²"]),
        ("Buy 2 for 1.250,50 € today", "price", [1250.5, "EUR"]),
        ("$5.00 $5.00", "price", [5, "$"]),
        ("1 250", "price", [1250, None]),
        ("The court met on 25/4/2026 in Brno", "date", ["2026-04-25"]),
        ("Ano, v garáži", "yes/no", [True]),
        ("3 of 5", "integer", [None]),
        ("2.5", "integer", [2.5]),
        ("3+kk", "integer", [None]),
        ("1 1/2", "number", [None]),
        (str(2**63 - 1), "integer", [2**63 - 1]),
        (str(2**63), "integer", [None]),
        ("9" * 400, "number", [None]),
        ("Was $10, now $8", "price", [None, None]),
        ("100 - 200 Kč", "price", [None, None]),
        ("Call 555 for the price", "price", [None, None]),
        ("85 m²", "length", [None, None]),
        ("3/4/2026", "date", [None]),
        ("No information", "yes/no", [None]),
    ],
)
def test_a_forced_type_takes_the_only_such_value(text, type, parts):
    format = detect([text], type=ValueType(type))
    assert format.type == type
    assert list(parse(text, format).values()) == parts


def test_a_corrected_convention_is_obeyed():
    assert parse("1.250 €", Format(ValueType.PRICE, "."))["amount"] == 1.25
    assert parse("3.4.2026", Format(ValueType.DATE, order="MDY")) == {"value": "2026-03-04"}


@given(st.lists(st.sampled_from([*"0129 .,-+/:'$€m²k٣İ", "2026", "Kč", "May", "ano", "000", "mil"])).map("".join))
def test_any_text_gives_the_parts_of_its_type(text):
    for type in (None, *ValueType):
        format = detect([text], type=type)
        assert parse(text, format).keys() == parts_of(format.type).keys()


def test_common_values_load_no_slow_library():
    script = (
        "import sys; from corpusmith.scraper.values import detect;"
        "detect(['3. 4. 2026', 'April 3, 2026', '5 Kč', 'Founded in 1990']);"
        "assert not {'dateparser', 'aiomysql'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
