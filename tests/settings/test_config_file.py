import re
from operator import attrgetter
from pathlib import Path

import pytest
from lxml import etree

from corpusmith.console.reference import xsd
from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.settings.xml import load

URL = "http://example.test/"
REQUIRED = f"<TargetPath>corpus</TargetPath><URL>{URL}</URL>"
MYSQL = "<MySQLDirectives><name>me</name><password>s3&amp;cret</password><database>db</database>{}</MySQLDirectives>"
EXAMPLES = Path(__file__).parents[2] / "config"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "crawl.xml"
        path.write_bytes(content if isinstance(content, bytes) else f"<Crawler>{content}</Crawler>".encode())
        return load(path)

    return read


@pytest.fixture
def refusal(read):
    def refusal(content):
        with pytest.raises(UsageError) as caught:
            read(content)
        return str(caught.value)

    return refusal


def test_defaults_are_polite_and_paths_start_at_the_files_folder(read, tmp_path):
    settings = read(REQUIRED).settings
    assert (settings.to, settings.urls) == (tmp_path / "corpus", (URL,))
    assert (settings.delay, settings.fetch_settings.ip_delay, settings.timeout) == (1, 0.25, 30)
    assert (settings.file_size, settings.max_pages, settings.login) == (300_000_000, None, None)


def test_the_root_has_any_name_and_elements_any_case(read):
    xml = f"<job><targetpath>x</targetpath><url>{URL}</url><REXEXP>a</REXEXP><regexp><![CDATA[b&<]]></regexp></job>"
    assert read(xml.encode()).settings.regexp == ("a", "b&<")


@pytest.mark.parametrize(
    ("element", "setting", "value"),
    [
        ("<Delay>\n 0,5 \n</Delay>", "delay", 0.5),
        ("<Delay>2 s</Delay>", "fetch_settings.ip_delay", 0.5),
        ("<IPDelay>0</IPDelay>", "fetch_settings.ip_delay", 0),
        ("<MaxPages>1 000 000</MaxPages>", "max_pages", 10**6),
        ("<MaxPages>1<!-- or so -->0</MaxPages>", "max_pages", 10),
        ("<FileSize>64kB</FileSize>", "file_size", 64_000),
        ("<FileSize>1.5 MiB</FileSize>", "file_size", 3 << 19),
        (f"<URL>{URL}a\n {URL}b, {URL}c</URL>", "urls", (URL, f"{URL}a", f"{URL}b", f"{URL}c")),
    ],
)
def test_values_are_read_as_people_type_them(read, element, setting, value):
    assert attrgetter(setting)(read(REQUIRED + element).settings) == value


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ("", "utf-8-sig"),
        ("", "utf-16"),
        ('<?xml version="1.0" encoding="windows-1250"?>\r\n', "cp1250"),
        ('\r\n\r\n<?xml version="1.0"?>', "utf-8"),
    ],
)
def test_the_file_is_read_however_an_editor_saved_it(read, start, encoding):
    xml = f'{start}<Crawler xmlns="urn:any">\r\n<TargetPath>žluťoučký</TargetPath>\r\n<URL>{URL}</URL></Crawler>'
    assert read(xml.encode(encoding)).settings.to.name == "žluťoučký"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_url_file_is_read_however_an_editor_saved_it(read, tmp_path, encoding):
    (tmp_path / "urls.txt").write_bytes(f"# seeds\r\n\r\n{URL}č\r\n".encode(encoding))
    settings = read("<TargetPath>corpus</TargetPath><URLFile>urls.txt</URLFile>").settings
    assert settings.url_file == (tmp_path / "urls.txt",)


def test_all_mistakes_are_reported_at_once_each_with_its_line_and_remedy(refusal):
    mistakes = {
        "<Dealy>1</Dealy>": "nearest known name is <Delay>",
        "<Delay>-1</Delay>": "must be a number of seconds",
        "<Delay>2</Delay>": "already set at line 3",
        "<Timeout>nan</Timeout>": "must be a number of seconds above 0",
        "<RexExp>(</RexExp>": "must be a regular expression",
        "<MaxPages>1.5</MaxPages>": "must be a whole number",
        "<MaxDepth/>": "is empty",
        "<FileSize>big</FileSize>": "such as 300MB",
        "<AllowNetwork>10.0.0.0/99</AllowNetwork>": "must be a network",
        "<URLFile>absent.txt</URLFile>": "there is no file",
        '<Workers count="2"/>': "takes no attributes",
        "<Contact>a&#10;b</Contact>": "on one line",
        "<password>x</password>": "belongs inside <MySQLDirectives>",
        "<MySQLDirectives><name>me</name></MySQLDirectives>": "<database> is missing",
        "<URL>ftp://example.test/</URL>": "no valid http or https URL",
    }
    message = refusal("\n".join([REQUIRED, *mistakes]))

    reported = dict(re.findall(r"line (\d+): (.*?)(?=\n  line |\Z)", message, re.DOTALL))
    assert f"has {len(mistakes)} mistakes" in message
    for line, remedy in enumerate(mistakes.values(), 2):
        assert remedy in reported[str(line)]


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (f"<URL>{URL}</URL>", "<TargetPath> is missing"),
        ("<TargetPath>corpus</TargetPath>", "Add a <URL> or a <URLFile>"),
        ("<TargetPath>corpus</TargetPath><URL>http://</URL>", "not used as a start URL"),
        (f"<TargetPath>crawl.xml</TargetPath><URL>{URL}</URL>", "is a file"),
        (f"\n<URL>{URL}?a=1&b=2</URL>", "line 2: this is not valid XML: an & must be written as &amp;"),
        ("<Crawler><Contact>ž</Contact></Crawler>".encode("cp1250"), "Save it as UTF-8"),
        (b"", "not valid XML"),
        (URL.encode(), "does not begin with an XML element"),
    ],
)
def test_an_unusable_file_is_refused_with_a_remedy(refusal, content, remedy):
    assert remedy in refusal(content)


@pytest.mark.parametrize("definition", ['SYSTEM "{uri}"', '"inner text"'])
def test_entities_are_never_expanded(refusal, tmp_path, definition):
    (tmp_path / "private.txt").write_text("inner text")
    doctype = f"<!DOCTYPE c [<!ENTITY e {definition.format(uri=(tmp_path / 'private.txt').as_uri())}>]>"
    message = refusal(f"{doctype}<c>{REQUIRED}<Contact>&e;</Contact></c>".encode())
    assert "no entity" in message and "inner text" not in message


def test_an_external_dtd_is_not_fetched(read, site):
    read(f'<!DOCTYPE c SYSTEM "{site.url("/c.dtd")}"><c>{REQUIRED}</c>'.encode())
    assert site.log == []


def test_the_password_comes_from_the_file_or_the_environment_and_is_never_shown(read, refusal, monkeypatch):
    settings = read(REQUIRED + MYSQL.format("<server>db.test:3307</server>")).settings
    assert settings.login == MySQLLogin("me", "s3&cret", "db", "db.test:3307")
    assert "s3&" not in f"{settings!r} {settings.login!r} {refusal(REQUIRED + MYSQL.format('<server>a:b</server>'))}"

    monkeypatch.setenv("CORPUSMITH_DB_PASSWORD", "other")
    assert settings.login.password == "other"


def test_a_wrong_configuration_ends_with_status_2_and_creates_nothing(crawler, site):
    result = crawler.begin(site.url(), Delay="soon", MaxPage=3).wait(status=2)
    assert "2 mistakes" in result.err and not result.out
    assert list(crawler.home.iterdir()) == [crawler.config] and site.log == []


def test_the_shipped_xsd_is_current_and_the_examples_obey_it_and_load():
    assert (EXAMPLES / "crawler.xsd").read_text() == xsd()
    schema = etree.XMLSchema(file=EXAMPLES / "crawler.xsd")
    examples = list(EXAMPLES.glob("*.xml"))
    assert len(examples) >= 2
    for example in examples:
        schema.assertValid(etree.parse(example))
        assert load(example).warnings == []
