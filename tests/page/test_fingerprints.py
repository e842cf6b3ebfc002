import random

from hypothesis import given
from hypothesis import strategies as st

from corpusmith.core.records import Fingerprint
from corpusmith.corpus_io.state.duplicates import similarity
from corpusmith.page.fingerprints import fingerprint, shingles_of
from tests.support.pages import prose
from tests.support.texts import CZECH


def fingerprint_of(text: str) -> Fingerprint:
    return fingerprint(text, shingles_of(text))


def likeness(one: str, other: str) -> float:
    return similarity(fingerprint_of(one).sketch, fingerprint_of(other).sketch)


def test_the_arithmetic_is_that_of_the_fingerprints_in_existing_databases():
    assert fingerprint_of(CZECH).keys[:2] == (7519539116389733877, -2656490782047645059)
    assert fingerprint_of(CZECH).sketch[:8].hex() == "3b985f0da5c330a5"


def test_case_punctuation_and_spacing_make_a_near_copy_but_no_exact_one():
    one, other = fingerprint_of(CZECH), fingerprint_of("– " + CZECH.upper().replace(",", "").replace(" ", "\n "))
    assert one.keys[0] != other.keys[0]
    assert (one.keys[1:], one.sketch) == (other.keys[1:], other.sketch)


def test_the_order_of_letters_and_of_words_counts():
    assert likeness("the form of a trial", "the from of a trail") < 0.1
    assert likeness("one two three four", "four three two one") < 0.1


def test_sketches_estimate_the_jaccard_index():
    words = [f"w{number}" for number in range(20_000)]
    for shift, index in ((0, 1), (1111, 0.8), (3333, 0.5), (10_000, 0)):
        assert abs(likeness(" ".join(words[:10_000]), " ".join(words[shift:][:10_000])) - index) < 0.1


def test_a_script_without_spaces_is_compared_by_its_characters():
    text = "".join(map(chr, random.Random(1).choices(range(0x4E00, 0x5E00), k=500)))
    assert likeness(text, f"{text[:250]}新{text[250:]}") > 0.9


def test_words_hash_the_same_far_into_a_long_text():
    assert shingles_of(" ".join([*prose(1, 1000), CZECH]))[-20:].tolist() == shingles_of(CZECH)[-20:].tolist()


@given(st.text())
def test_any_text_has_a_fingerprint(text):
    assert likeness(text, text) == 1
    assert fingerprint(text, None).keys == fingerprint_of(text).keys[:1]
