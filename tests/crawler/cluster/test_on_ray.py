"""Runs each of the scenarios in a network namespace of its own."""

import subprocess
import sys

import pytest

from tests.crawler.cluster import scenarios
from tests.support.network import in_private_network


@pytest.mark.parametrize("name", [name for name in vars(scenarios) if name.startswith("test_")])
def test_scenario(name, tmp_path):
    command = in_private_network(
        sys.executable, "-m", "pytest", "--tb=short", f"{scenarios.__file__}::{name}", f"--basetemp={tmp_path}"
    )

    done = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)

    assert done.returncode == 0 and " 1 passed" in done.stdout, done.stdout + done.stderr


def test_nodes_on_sqlite_are_refused_with_the_way_forward(site, crawler):
    refusal = crawler.run("start", crawler.configure(site.url()), "--nodes", 2, status=2)

    assert "<MySQLDirectives>" in refusal.err and not crawler.folder.exists()
    assert "--nodes" in crawler.run("start", crawler.config, "--ray", "auto", status=2).err
