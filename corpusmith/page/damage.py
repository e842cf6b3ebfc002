"""Finds mojibake: text that was read in the wrong charset, by the crawler or before it was published."""

import re
from collections.abc import Sequence

# What the later bytes of a UTF-8 character are in windows-1252 and windows-1250, and in windows-1251.
_TAIL = "[¡-¿€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸŚŤŹśťźˇ˘ŁĄŞŻ˛łąşĽ˝ľż]"
_CYRILLIC_TAIL = "[°±µ¶·»ЂЃЉЊЌЋЏѓ‚„…†‡€‰‹Ііґё№єјЅѕї]"
# One match drops a paragraph, so none may occur in sound text of any language.
# Each begins with one of these, which lets the search skip all other characters quickly.
_RARE = re.compile("[\ufffdÂÃÄÅĂĹÎÐÑâãåæèîðРС¹³¾¶±ąľìøù]")
_SIGNS = re.compile(
    rf"""{_RARE.pattern} (?:
      (?<=\ufffd)
    # UTF-8 read as single bytes
    | (?<=[a-z][ÂÃÄÅĂĹ]){_TAIL} | (?<=\b[ÂÃ])(?![»”“’…]){_TAIL} | (?<=[ÃÄÅĂĹ])(?![’–—…]){_TAIL}[a-z]{{2}}
    | (?<=[a-z.,:][ÂÃ])\s | (?<=â)€ | (?<=[ÎÐÑ]){_TAIL}[ÎÏÐÑ] | (?<=[ãåæè]){_TAIL}{{2}}[ã-é]{_TAIL}
    | (?<=[РС]){_CYRILLIC_TAIL}[РС]{_CYRILLIC_TAIL}[РС]
    # Central European read as Western: by³o
    | (?<=[A-Za-z][a-z][¹³¾¶±])[a-z] | (?<=[a-z]¾)
    # ISO-8859-2 read as windows-1250: Kaľdý, daląí
    | (?<=ľ)(?:[eií]|ád|d[aáéoý]) | (?<=[ěřů][ąľ]) | (?<=[áíý]ą) | (?<=ą)[a-z]?[áíýě] | (?<=\bvą)[ae]
    # another script read as Western
    | (?<=[åîð])(?![åîð]{{2}})[à-öø-ÿ]{{5}} | (?<=[ÎÐ])[À-Þ]{{5}}
    )""",
    re.VERBOSE,
)
# The same, in letters: èást, pøíliš, mùže. A text that has the letters they stand for only quotes a foreign name.
_WESTERN_LETTERS = re.compile(
    r"""[èìøùæ] (?:
      (?<=è)[áí] | (?<=ø)[íì] | (?<=\bpø)[ei] | (?<=[aeiou]è)[ak] | (?<=[aeiou]æ)[ie]
    | (?<=[èìøù])[a-zá]{,6}[šž] | (?<=[šž][a-z][èìøù]) | (?<=[èìù])[a-z]{,6}[ýø] | (?<=[mnv]ì)n[áí]
    )""",
    re.VERBOSE,
)
_CENTRAL_LETTERS = re.compile("[čěřůć]")


def is_damaged(text: str) -> bool:
    if text.isascii() or not _RARE.search(text):
        return False
    return bool(_SIGNS.search(text) or (_WESTERN_LETTERS.search(text) and not _CENTRAL_LETTERS.search(text)))


def without_damaged(paragraphs: Sequence[str]) -> list[str]:
    """The sound paragraphs. None at all if most of the text is mojibake, as the rest then only looks sound."""
    sound = [text for text in paragraphs if not is_damaged(text)]
    if len(paragraphs) - len(sound) > 1:
        misread = [text for text in set(paragraphs).difference(sound) if is_damaged(text.replace("\ufffd", ""))]
        if len(misread) > 1 and 2 * sum(map(len, misread)) > sum(map(len, set(paragraphs))):
            return []
    return sound
