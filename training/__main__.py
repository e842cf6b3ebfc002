"""Train the main-text model: python -m training DATA_FOLDER

DATA_FOLDER holds wcxb.jsonl.gz and trafilatura.jsonl.gz: a page a line, with `id`, `url`, `html`, and either `gold`
(its main text) or `with` and `without` (snippets).

Credits. wcxb is the Web Content Extraction Benchmark by Murrough Foley, CC BY 4.0 (drafted by an LLM, then reviewed by
hand). The snippet set is trafilatura's evaluation data, Apache-2.0, labelled by Adrien Barbaresi, Lukas Kozmus and
Lena Klink (BBAW) and tsolewski, with German news archives from Jan Oliver Rüdiger. The pages remain their publishers'.
"""

import argparse
from pathlib import Path

from corpusmith.page.main_text.model import SHIPPED_FILE
from training.examples import SETS, read_pages, real_examples
from training.fit import fit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--output", type=Path, default=SHIPPED_FILE, help="default: the model inside the package")
    arguments = parser.parse_args()
    examples = real_examples(page for name in SETS for page in read_pages(arguments.data_folder, name))
    fit(examples).save(arguments.output)
    print(f"Trained on {len(examples)} pages and wrote {arguments.output}")


if __name__ == "__main__":
    main()
