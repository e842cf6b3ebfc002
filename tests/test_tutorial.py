"""Follows docs/tutorial.md as a reader would. Each `sh` block is run, and must print the `text` block after it."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from lxml import etree

from tests.support.crawler import COMMAND, Crawler
from tests.support.waiting import PATIENCE_SECONDS

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
PORT = "8420"
INSTALL, SERVE, *STEPS = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)\n```)?", TUTORIAL, re.DOTALL)


@pytest.fixture
def port() -> Iterator[str]:
    """Serves the site by the tutorial's command, on a free port."""
    python, *arguments = shlex.split(SERVE[0].replace(PORT, "0"))
    with subprocess.Popen([python, "-u", *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            greeting = re.match(r"Serving HTTP on 127\.0\.0\.1 port (\d+)", server.stdout.readline())
            assert greeting
            yield greeting[1]
        finally:
            server.kill()


def test_the_commands_print_what_the_tutorial_shows(crawler: Crawler, port: str) -> None:
    assert "pip install" in INSTALL[0]
    assert sum(bool(shown) for _, shown in STEPS) == TUTORIAL.count("```text") > 0
    for commands, shown in STEPS:
        assert set(re.findall(r"https?://([^/]+)", commands)) <= {f"127.0.0.1:{PORT}"}
        script = f'corpusmith() {{ {shlex.join(COMMAND)} "$@"; }}\n{commands.replace(PORT, port)}'
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=crawler.home,
            env=crawler.environment | {"no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        report = f"{commands}\n{result.stdout}{result.stderr}"
        assert result.returncode == 0, report
        # Samples, and outcomes with equal counts, come in any order.
        for line in shown.replace(PORT, port).splitlines():
            pattern = re.escape(line).replace("…", ".*")
            assert re.search(f"^{pattern}$", result.stdout, re.MULTILINE), f"{line}\nis not printed by\n{report}"


def test_the_file_for_a_real_site_is_valid() -> None:
    [example] = re.findall(r"```xml\n(.*?)```", TUTORIAL, re.DOTALL)
    etree.XMLSchema(file=ROOT / "config/crawler.xsd").assertValid(etree.fromstring(example))
