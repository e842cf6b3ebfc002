import pytest

from corpusmith.crawler.pipeline.policy import Policy
from corpusmith.page.charsets import read_again, to_utf8
from corpusmith.page.damage import is_damaged
from corpusmith.page.download import Download
from corpusmith.page.links import LinkMemory
from corpusmith.page.parsing import parse
from corpusmith.page.structured.reading import describe
from corpusmith.scraper.locating.page import HtmlPage
from tests.support.pages import article, prose
from tests.support.texts import CZECH, SLOVAK, czech_prose

URL = "http://a.test/"
POLISH = "Wczoraj wróciliśmy z gór, gdzie spędziliśmy cały tydzień. Są tam piękne źródła, a deszcz wciąż padał."
RUSSIAN = "Вчера вечером мы вернулись с гор, где провели целую неделю. Погода была плохой, почти каждый день шёл дождь."
GREEK = "Χθες το βράδυ γυρίσαμε από τα βουνά, όπου περάσαμε μια ολόκληρη εβδομάδα. Ο καιρός δεν ήταν πολύ καλός."
CHINESE = "我们昨天晚上从山上回来，在那里度过了整整一个星期。天气不太好，因为几乎每天都下雨，但是我们还是登上了山顶。"
JAPANESE = "昨日の夜、一週間を過ごした山から帰ってきました。毎日のように雨が降ったので、天気は良くありませんでした。"
FRENCH = "Hier soir, nous sommes rentrés de la montagne, où le séjour a coûté 300 €. Ma sœur était très fatiguée après."
ENGLISH = " ".join(prose(1))
TEXTS = [
    (CZECH, "windows-1250"),
    (CZECH, "iso-8859-2"),
    (SLOVAK, "windows-1250"),
    (POLISH, "iso-8859-2"),
    (RUSSIAN, "windows-1251"),
    (RUSSIAN, "koi8-r"),
    (GREEK, "iso-8859-7"),
    (CHINESE, "gbk"),
    (JAPANESE, "shift_jis"),
    (JAPANESE, "iso-2022-jp"),
    (FRENCH, "windows-1252"),
    (CZECH, "utf-8"),
]
LABELS = ["iso-8859-1", "iso-8859-2", "windows-1250", "windows-1251", "utf-8", "us-ascii", "utf-16", "iso-2022-kr"]


def read(body: bytes, label: str) -> str:
    return to_utf8(body, f"text/html; charset={label}", URL)[1].decode()


def processed(body: bytes, content_type: str = "text/html; charset=utf-8", **policy):
    return Policy(**policy)([Download(URL, body, content_type)])[0]


def lines(result) -> list[str]:
    """The title and the paragraphs."""
    return result.document.filtered.decode().splitlines()[1:]


@pytest.mark.parametrize(("text", "charset"), TEXTS, ids=[charset for _, charset in TEXTS])
@pytest.mark.parametrize("meta", ["", "<meta charset={}>"], ids=["no-meta", "right-meta"])
def test_a_wrong_header_does_no_harm(text, charset, meta):
    html = f"{meta.format(charset)}<p>{text}</p>"
    assert {label: read(html.encode(charset), label) for label in LABELS} == dict.fromkeys(LABELS, html)


@pytest.mark.parametrize(("text", "charset"), TEXTS, ids=[charset for _, charset in TEXTS])
def test_a_wrong_meta_does_no_harm(text, charset):
    for label in LABELS:
        html = f"<meta charset={label}><p>{text}</p>"
        assert read(html.encode(charset), charset) == read(html.encode(charset), "") == html


def test_a_meta_tag_tells_what_the_bytes_cannot():
    html = f"<meta charset=iso-8859-15><p>{FRENCH}</p>"
    assert read(html.encode("iso-8859-15"), "iso-8859-1") == html


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("The naïve buyer paid £30 for it.", "windows-1252"),
        ("Use a TORX® screwdriver. © The Makers", "windows-1252"),
        ("Il a dit « non » hier.", "windows-1252"),
        (FRENCH, "iso-8859-15"),
        ("Oni są tutaj i czekają na ciebie, bo mają czas.", "windows-1250"),
        ("Az első fűtési időszak előtt ellenőrizni kell.", "iso-8859-2"),
        ("Vakar vakare grįžome iš kalnų, kur praleidome visą savaitę.", "windows-1257"),
        ("Aseară ne-am întors de la munte și ne-am odihnit puțin.", "iso-8859-16"),
        (CZECH, "utf-16le"),
        (f"{ENGLISH} We heard Dvořák in Plzeň.", "windows-1250"),
        (f"{ENGLISH} Mr Erdoğan spoke.", "windows-1254"),
        ("Ky program është për të gjithë ata që duan të mësojnë çdo ditë diçka të re për gjuhën.", "windows-1252"),
    ],
)
def test_a_right_label_holds_where_the_bytes_say_little(text, charset):
    assert read(f"<p>{text}</p>".encode(charset), charset) == f"<p>{text}</p>"


@pytest.mark.parametrize(
    ("text", "charset", "stray"),
    [
        (CZECH, "utf-8", b"\xc5"),
        (CHINESE, "utf-8", b"\xe6\x88"),
        (CHINESE, "gbk", b"\xce"),
        (JAPANESE, "shift_jis", b"\x8e"),
        (CZECH, "iso-8859-2", b"\x96"),
        (RUSSIAN, "windows-1251", b"\x98"),
    ],
)
def test_a_stray_byte_leaves_the_rest_readable(text, charset, stray):
    body = f"<p>{text}</p>".encode(charset)
    assert text in read(body + b"<p>a" + stray + b"</p>", charset)
    assert text in read(body + stray, charset)


def test_links_plain_text_metadata_and_wrappers_get_the_same_reading():
    html, wrong = article(1, ["/?q=každý"], title="Každý", paragraphs=[CZECH]), "; charset=iso-8859-2"
    download = Download(URL, html.encode("cp1250"), f"text/html{wrong}")

    assert parse(download, LinkMemory()).links == [f"{URL}?q=ka%9Ed%FD"]
    assert describe(download).metadata["title"] == ["Každý"]
    assert lines(processed(CZECH.encode("cp1250"), f"text/plain{wrong}")) == ["", CZECH]
    assert HtmlPage.of(download).charset == "cp1250"


@pytest.mark.parametrize(
    ("written", "misread"), [("cp1250", "iso8859-2"), ("iso8859-2", "cp1250"), ("utf-8", "iso8859-2")]
)
def test_a_source_that_was_stored_misread_is_mended(written, misread):
    assert read_again(CZECH.encode(written).decode(misread).encode(), misread, URL) == (written, CZECH.encode())


@pytest.mark.parametrize(
    "broken",
    [
        CZECH.encode("cp1250"),
        CZECH.encode().decode("cp1252", "ignore").encode(),
        CZECH.encode().decode("latin-1").encode(),
        CZECH.encode("cp1250").decode("latin-1").encode(),
        CZECH.encode("iso8859-2").decode("cp1250").encode(),
        POLISH.encode("cp1250").decode("latin-1").encode(),
        RUSSIAN.encode("cp1251").decode("latin-1").encode(),
        CHINESE.encode().decode("cp1252", "ignore").encode(),
        "It is one long sentence, and it isnâ€™t broken in more than this one place, which is enough.".encode(),
    ],
)
def test_one_broken_paragraph_costs_only_itself(broken):
    sound = czech_prose(1, 12)
    body = article(1, title="Hory", paragraphs=[*sound[:10], "@", *sound[10:]]).encode().replace(b"@", broken)

    assert lines(processed(body)) == ["Hory", *sound]


def test_without_the_quality_rules_a_broken_paragraph_stays():
    html = article(1, paragraphs=[broken := CZECH.replace("č", "\ufffd")])
    assert lines(processed(html.encode(), drops_junk=False))[1:] == [broken]


@pytest.mark.parametrize(("written", "misread"), [("cp1250", "latin-1"), ("iso8859-2", "cp1250"), ("utf-8", "latin-1")])
def test_a_page_that_was_published_broken_is_garbled(written, misread):
    html = article(1, paragraphs=czech_prose(1, 6)).encode(written).decode(misread)
    assert processed(html.encode()).outcome == "garbled"


def test_a_broken_title_or_author_is_left_out():
    html = article(1, title="PÅ™Ã­liÅ¡", paragraphs=[CZECH], head='<meta name=author content="Nov\ufffdk">')
    result = processed(html.encode())
    assert (lines(result), result.document.page_info.declared.author) == (["", CZECH], "")


def test_a_letter_that_became_a_control_character_is_not_deleted():
    html = article(1, paragraphs=[CZECH.replace("š", "\x9a").replace("ž", "\x9e")])
    assert lines(processed(html.encode()))[1:] == [CZECH]


@pytest.mark.parametrize(
    "text",
    [
        SLOVAK,
        POLISH,
        FRENCH,
        "PÄŤ a DEVÄŤ, DĹŽKA, ľudia, veľký, koľko, ľúbiť",
        "«ТАСС» и «СССР» сообщают о РСФСР",
        "«IRMÃ» e “AMANHÃ…” em SÃO PAULO; a letra “Ã”",
        "Der Buchstabe „Ä“, 5 Å² und 10 m³/h; ”HYVÄ” päivä",
        "Føroyamál og høvuðsstaður; þýðingu á óþýðanlegu",
        "Ẹ̀kọ́ ìpínlẹ̀ èdè Yorùbá kìí ṣe ènìyàn",
        "Vì lý do này, mùa hè ở đây thì nóng",
        "Così è più però; dempuèi, crème brûlée, créée, l’été…» ",
        "Divadlo uvedlo pět Molièrových her a film bratří Lumièrových; tromsøští rybáři přišli také.",
        "Ve Veľkém Krtíši přednášel Lech Wałęsa o městě Dąbrowa.",
    ],
)
def test_sound_text_does_not_count_as_damaged(text):
    assert not is_damaged(text)


@pytest.mark.parametrize(
    ("text", "charset", "foreign"),
    [
        ("It’s Mr Muñoz.", "utf-8", b"<footer>\xa9 2004 \xb7 a \xb7 b \xb7 c \xb7 d</footer>"),
        (CZECH, "utf-8", f"<!--{SLOVAK * 5}-->".encode("cp1250")),
        (CZECH, "windows-1250", f"<script>/*{SLOVAK * 5}*/</script>".encode()),
    ],
)
def test_a_part_in_another_charset_does_not_decide_for_the_text(text, charset, foreign):
    assert text in read(f"<p>{text}</p>".encode(charset) + foreign, charset)


def test_one_multibyte_charset_under_the_label_of_another_is_read():
    assert JAPANESE in read(f"<p>{JAPANESE}</p>".encode("euc_jp"), "shift_jis")


def test_stray_bytes_in_most_paragraphs_leave_the_others():
    sound = czech_prose(1, 5)
    body = article(1, title="Hory", paragraphs=sound).encode().replace(b"</p>", b" \xc5</p>", 3)
    assert lines(processed(body)) == ["Hory", *sound[3:]]


@pytest.mark.parametrize("label", ["iso-8859-1", "iso-8859-2", "windows-1250", "utf-8"])
def test_a_czech_text_is_read_among_much_english(label):
    assert CZECH in read(article(1, paragraphs=[*prose(1, 200), CZECH]).encode("cp1250"), label)
