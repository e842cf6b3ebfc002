import io
import re
import sys
from types import SimpleNamespace

import pytest

from corpusmith.console import terminal
from corpusmith.console.terminal import progress_bar

HIDE_CURSOR, SHOW_CURSOR, ERASE_LINE = "\x1b[?25l", "\x1b[?25h", "\x1b[2K"


class Screen(io.StringIO):
    def isatty(self):
        return True

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", self.getvalue())


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(terminal, "time", clock)
    return clock


@pytest.fixture
def on_screen(monkeypatch):
    """A test calls it, as pytest sets the streams anew after the fixtures."""
    monkeypatch.setattr("os.environ", {"TERM": "xterm", "COLUMNS": "100"})

    def on_screen(*streams):
        screen = Screen()
        for stream in streams:
            monkeypatch.setattr(sys, stream, screen)
        return screen

    return on_screen


def test_a_log_gets_a_line_every_ten_seconds(clock, capsys):
    with progress_bar("Counting", 200) as advance:
        for clock.now in range(25):
            advance(5 * clock.now)
        clock.now = 40
        advance(0, 0)

    assert capsys.readouterr() == ("", "Counting: 25%\nCounting: 50%\nCounting.\n")


def test_quick_work_shows_nothing(clock, on_screen):
    screen = on_screen("stderr")
    with progress_bar("Counting", 10) as advance:
        clock.now = 0.2
        advance(10)

    assert not screen.getvalue()


@pytest.mark.parametrize("counted", [True, False])
def test_a_bar_follows_its_total_and_is_cleared_away_even_on_ctrl_c(clock, on_screen, counted):
    screen = on_screen("stderr")
    with pytest.raises(KeyboardInterrupt), progress_bar("Indexing", None, shows_count=counted) as advance:
        for clock.now, done, of in ((1, 0, 0), (2, 10, 40), (3, 30, 40)):
            advance(done, of)
        raise KeyboardInterrupt

    assert re.search("Indexing .* 75%", screen.text) and ("30/40" in screen.text) == counted
    shown = screen.getvalue()
    assert shown.count(HIDE_CURSOR) == shown.count(SHOW_CURSOR) == 1 and shown.endswith(ERASE_LINE)


@pytest.mark.parametrize(("streams", "has_bar"), [(["stderr"], True), (["stderr", "stdout"], False)])
def test_no_bar_stands_among_results(clock, on_screen, streams, has_bar):
    screen = on_screen(*streams)
    with progress_bar("Exporting", 10, beside_results=True) as advance:
        clock.now = 1
        advance(5)

    assert ("Exporting" in screen.text) == has_bar
