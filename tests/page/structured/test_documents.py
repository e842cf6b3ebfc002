import re
import struct
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from pypdf import PdfWriter

from corpusmith.core.outcomes import PageError
from corpusmith.page.documents import paragraphs_of, properties_of
from corpusmith.page.documents.doc import _property_set
from corpusmith.page.documents.layout import Line, paragraphs_in
from corpusmith.page.download import DOCX, PDF
from tests.support.examples import DOCUMENT_TYPES, report


@pytest.mark.parametrize(("suffix", "kind"), DOCUMENT_TYPES.items())
def test_text_and_properties_are_alike_in_every_format(suffix, kind):
    heading, first, second, row = paragraphs_of(kind, report(suffix))
    assert (heading, row) == ("Zpráva o řece", "Horní mlýn muzeum")
    assert first.startswith("Řeka protéká")
    assert second.endswith("níže po proudu.")
    found = properties_of(kind, report(suffix))
    assert (found["title"], found["author"], found["Oddělení"]) == (
        ["Zpráva o řece"],
        ["Městský archiv"],
        ["Vodní díla"],
    )
    assert found["created"][0].startswith("2025-03-04T10:20:30")
    if kind != PDF:
        assert (found["Copies"], found["Public"], found["revision"]) == (["12.5"], ["true"], ["7"])


@pytest.mark.parametrize(("suffix", "kind"), DOCUMENT_TYPES.items())
@pytest.mark.parametrize("read", [paragraphs_of, properties_of])
def test_a_cut_file_is_named_as_bad(suffix, kind, read):
    with pytest.raises(PageError, match="bad-document"):
        read(kind, report(suffix)[:1500])


def pdf_changed_by(change):
    writer, file = PdfWriter(clone_from=BytesIO(report("pdf"))), BytesIO()
    change(writer)
    writer.write(file)
    return file.getvalue()


def test_a_password_is_named_and_mere_restrictions_do_not_matter():
    for read in (paragraphs_of, properties_of):
        with pytest.raises(PageError, match="password"):
            read(PDF, pdf_changed_by(lambda pdf: pdf.encrypt("secret")))
        assert read(PDF, pdf_changed_by(lambda pdf: pdf.encrypt("", "owner", algorithm="AES-128")))


def test_xmp_stands_in_for_the_information_dictionary():
    def only_xmp(pdf):
        pdf.metadata = None
        pdf.xmp_metadata = b"""<r xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
            xmp:ModifyDate="2026-01-02"><dc:creator><s> <li>A</li><li>B</li></s></dc:creator></r>"""

    assert properties_of(PDF, pdf_changed_by(only_xmp)) == {
        "author": ["A", "B"],
        "modified": ["2026-01-02"],
        "pages": ["1"],
    }


def test_a_word_file_that_unpacks_to_too_much_is_refused():
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr("word/document.xml", b" " * 61_000_000)
    with pytest.raises(PageError, match="too-large"):
        paragraphs_of(DOCX, file.getvalue())


@pytest.mark.parametrize(("page", "codec", "width"), [(1250, "cp1250", 1), (1200, "utf-16-le", 2)])
def test_custom_properties_of_doc_follow_its_code_page(page, codec, width):
    name, value = "Účel\0".encode(codec), "žádný\0".encode(codec)
    parts = [
        struct.pack("<III", 1, 2, len(name) // width) + name,
        struct.pack("<II", 2, page),
        struct.pack("<II", 30, len(value)) + value,
    ]
    places = b"".join(struct.pack("<II", key, 32 + len(b"".join(parts[:key]))) for key in range(3))
    assert list(_property_set(struct.pack("<II", 0, 3) + places + b"".join(parts), {})) == [("Účel", "žádný")]


def test_a_paragraph_goes_on_past_running_heads_and_page_numbers():
    def page(number, last):
        body = [Line(f"words of page {'abc'[number]} line {'wxyz'[n]}", 50, 500, 700 - 14 * n, 12) for n in range(4)]
        return [
            Line("Annual report", 50, 150, 800, 12),
            *body,
            Line(last, 50, 300, 644, 12),
            Line(str(number), 290, 300, 40, 12),
        ]

    first, second = paragraphs_in([page(0, "bro\xad"), page(1, "the end."), page(2, "and more.")])
    assert "line z bro\xadwords of page b" in first
    assert first.endswith("the end.")
    assert "Annual" not in first + second


@pytest.mark.parametrize("suffix", ["docx", "doc"])
def test_word_text_has_notes_but_no_comments_or_running_heads(suffix):
    content = (Path(__file__).parent / f"reviewed.{suffix}").read_bytes()
    paragraphs = paragraphs_of(DOCUMENT_TYPES[suffix], content)
    assert (paragraphs[2:4], paragraphs[-1]) == (["Item Cost", "Piers 12"], "FOOTNOTE text is here.")
    assert not re.search("PRIVATECOMMENT|RUNNINGHEAD|DELETED", " ".join(paragraphs))
