"""Language, duplicates, junk, charsets and focus: python -m benchmarks.cleaning SHARED_FOLDER [PART...]

The folder holds data/text. Needs the `dev` extra. Only loopback addresses are asked.
"""

import argparse
from pathlib import Path

from benchmarks.cleaning import charsets, focus, languages, real_pages

PARTS = {"languages": languages.report, "pages": real_pages.report, "charsets": charsets.report, "focus": focus.report}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared_folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.shared_folder / "data" / "text")


if __name__ == "__main__":
    main()
