import os

import pytest


@pytest.fixture
def scale_down(tmp_path):
    def apply(crawler, module, **constants):
        lines = [f"import corpusmith.crawler.{module} as module", f"vars(module).update({constants})"]
        (tmp_path / "sitecustomize.py").write_text("\n".join(lines))
        crawler.environment["PYTHONPATH"] += os.pathsep + str(tmp_path)

    return apply
