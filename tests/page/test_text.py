import pytest

from corpusmith.page.text import clean_line


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Příliš žluťoučký kůň", "Příliš žluťoučký kůň"),
        (" one \t\r\n two  three ", "one two three"),
        ("v\xa0lese\u202fa\u3000doma", "v lese a doma"),
        ("one\u2028two\u2029three\x85four", "one two three four"),
        ("\ufeffun\xadbro\u200bken", "unbroken"),
        ("a\x00\x04\x7f\x9b\u202e\u2066\ud800b", "ab"),
        ("one \u200b two \x04", "one two"),
        ("c\u030caj e\xad\u0301", "čaj é"),
        ("می\u200cروم 👩\u200d🔬", "می\u200cروم 👩\u200d🔬"),
        ("\u200b \n", ""),
    ],
)
def test_a_line_is_cleaned_once_and_for_all(text, clean):
    assert clean_line(text) == clean
    assert clean_line(clean) == clean
