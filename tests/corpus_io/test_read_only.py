import os
import signal
import subprocess

import pytest

from tests.support.crawler import COMMAND


def on_read_only_mount(crawler, *arguments):
    unshare = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
    script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && ! touch "$0/x" 2>/dev/null && exec "$@"'
    environment = crawler.environment | {"XDG_CACHE_HOME": str(crawler.home / "cache")}
    command = [*unshare, "sh", "-c", script, crawler.folder, *COMMAND, arguments[0], crawler.folder, *arguments[1:]]
    done = subprocess.run(command, cwd=crawler.home, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_commands_that_read_work_on_a_read_only_mount(crawler, web, site, ending):
    urls = site.tree(4)
    site["/p3"] = web.silence
    running = crawler.begin(site.url())
    running.until(lambda: crawler.stats().get("stored") == 3)
    running.signal(ending).wait(None)

    assert on_read_only_mount(crawler, "verify").startswith("OK: 3 pages")
    assert on_read_only_mount(crawler, "why", urls[2]).startswith("stored")
    assert urls[2] in on_read_only_mount(crawler, "sample")
    assert site.address in on_read_only_mount(crawler, "stats", "--hosts")
    assert "3 stored" in on_read_only_mount(crawler, "copy", "--to", "restored")
    assert urls[2] in on_read_only_mount(crawler, "search", "the")

    crawler.environment["XDG_CACHE_HOME"] = str(crawler.home / "cache")
    assert list(crawler.home.glob("cache/corpusmith/*/meta.json"))
    crawler.run("remove", crawler.folder, urls[2])
    assert not list(crawler.home.glob("cache/corpusmith/*/*"))
