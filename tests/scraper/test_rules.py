from pathlib import Path

import pytest
from lxml import etree

from corpusmith.console.reference import with_tables, wrapper_xsd
from corpusmith.core.errors import UsageError
from corpusmith.scraper.rules.templates import filled_url, literal_origin
from corpusmith.scraper.rules.xml import load_wrapper, read_wrapper, xml_of
from tests.support.examples import EXAMPLES
from tests.support.wrappers import learnt, values_on, written

ROOT = Path(__file__).parents[2]
FIELD = '<field name="a" css="h1"/>'


def test_the_shipped_xsd_is_current_and_examples_and_learnt_wrappers_obey_it():
    assert (ROOT / "config/wrapper.xsd").read_text() == wrapper_xsd()
    assert with_tables(reference := (ROOT / "docs/wrapper-rules.md").read_text()) == reference
    schema = etree.XMLSchema(file=ROOT / "config/wrapper.xsd")
    files = list(EXAMPLES.glob("flats/*.xml"))
    assert files
    for file in files:
        schema.assertValid(etree.parse(file))
        assert xml_of(read_wrapper(xml := xml_of(load_wrapper(file)), "again")) == xml
    page = "<h1>A</h1><ul><li><a>B</a> <b>5 Kč</b><li><a>C</a> <b>7 Kč</b></ul>"
    schema.assertValid(etree.fromstring(xml_of(learnt(page, "b", a="A", b="B", c="5 Kč"))))
    assert not schema.validate(etree.fromstring("<wrapper><feild/></wrapper>"))


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ('<feild name="a"/>', "<feild> is no rule. The nearest known name is <field>"),
        ('<field name="a" cs="h1"/>', 'no attribute "cs". The nearest known name is css'),
        ('<field css="h1"/>', 'needs the attribute "name"'),
        ('<field name="a" css="//h1"/>', "must be a CSS selector: XPath is not understood"),
        ('<field name="a" type="money"/>', "must be text, integer"),
        ('<field name="a" pattern="("/>', "must be a regular expression"),
        ('<field name="a">h1</field>', "holds text"),
        (f"<next css='a'/>{FIELD}", "<next> cannot stand in <wrapper>"),
        (f'<start url="shop.cz/"/>{FIELD}', "must begin with http://"),
        (f'<start url="http://a.test/{{page}}"/>{FIELD}', "{page} is no parameter"),
        (f'<start url="http://a.test/"><range name="n" to="9" step="0"/></start>{FIELD}', "gives no value"),
        (f'<start url="http://a.test/"><range name="n" to="9999999999999"/></start>{FIELD}', "over 1,000,000 starts"),
        (f'<if field="b">{FIELD}</if>', '"b" is no parameter, nor a field that is read before'),
        (f'<record name="page" css="li">{FIELD}</record>', "Choose another"),
        (f'<record name="r">{FIELD}</record>', 'needs "css" or "text"'),
        (f'{FIELD}<field name="a" type="date"/>', "another type"),
        ("<click text='Go'/>", "there is no <field>"),
    ],
)
def test_a_mistake_is_named_with_its_line(steps, cause):
    with pytest.raises(UsageError, match=r"w\.xml has .*\n  line \d") as caught:
        written(f"\n{steps}")
    assert cause in str(caught.value)


def test_a_newer_version_and_another_kind_of_file_are_refused():
    with pytest.raises(UsageError, match="needs a newer Corpusmith"):
        written("<future/>", 'version="2"')
    with pytest.raises(UsageError, match="is no wrapper"):
        load_wrapper(ROOT / "config/one-site.xml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1250"])
def test_any_letter_case_and_encoding_will_do(encoding):
    declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    xml = f'{declaration}<Wrapper Runtime="HTTP"><FIELD Name=" cena č " CSS="b" Type="Price"/></Wrapper>'
    assert values_on(read_wrapper(xml.encode(encoding), "w"), "<b>5 Kč</b>") == [{"cena č": "5 Kč"}]


def test_a_value_cannot_change_the_rest_of_its_url():
    assert filled_url("http://a.test/{x}?q={x}", {"x": "b/c&d=#é"}) == "http://a.test/{0}?q={0}".format(
        "b%2Fc%26d%3D%23%C3%A9"
    )
    assert filled_url("{x}", {"x": "file:///etc/hosts"}) is None
    origins = [literal_origin(url) for url in ("http://a.test:81/{x}", "http://a.test{x}/", "http://{x}/", "{x}")]
    assert origins == ["http://a.test:81", None, None, None]


def test_conditions_choose_steps_and_drop_records():
    wrapper = written("""<record name="r" css="li">
        <field name="price" css="b" type="price"/>
        <if field="price" above="1000"><skip/></if>
        <if css="s"><field name="note" css="s"/><else><field name="note" css="i" pattern="(\\d+) left"/></else></if>
        <if field="note" equals="GONE"><skip/></if>
    </record>""")
    page = "<li><b>1 250 Kč</b><li><b>90 Kč</b><s>sold</s><li><b>5 Kč</b><i>only 3 left</i><li><b>1 Kč</b><s>gone</s>"
    assert values_on(wrapper, page) == [{"price": "90 Kč", "note": "sold"}, {"price": "5 Kč", "note": "3"}]
