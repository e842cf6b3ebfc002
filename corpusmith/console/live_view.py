"""The full-screen view of a running crawl."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Column, Table
from rich.text import Text

from corpusmith.console.summary import disk_forecast
from corpusmith.core.display import harmless, human_bytes
from corpusmith.crawler.reports.activity import State
from corpusmith.crawler.reports.statistics import Statistics

_BARS = " ▁▂▃▄▅▆▇█"
_COLOURS = {State.RUNNING: "green", State.FINISHED: "green", State.FAILED: "red", State.INTERRUPTED: "red"}


def render(stats: Statistics, width: int, height: int) -> RenderableType:
    activity = stats.activity
    parked = activity.parked.reasons[: 3 if height >= 30 else 1]
    # What the frames, the totals and the note leave for the two rows of lists.
    rows = max(height - 14 - (len(parked) + 2 if parked else 0), 2)
    upper = min(max(len(stats.outcomes), len(activity.busiest_hosts), 1), (rows + 1) // 2 + rows // 6)
    side_by_side = Table.grid(Column(ratio=2), Column(ratio=3), expand=True)
    side_by_side.add_row(
        _list("Outcomes", ((name, f"{count:,}") for name, count in stats.outcomes.items()), upper),
        _list("Busiest hosts", ((name, f"{count:,}") for name, count in activity.busiest_hosts), upper),
    )
    fetching = ((url, f"{seconds:.1f} s") for url, seconds in activity.fetching)
    parts: list[RenderableType] = [
        _totals(stats, width),
        side_by_side,
        _list(f"Fetching now: {activity.open_requests:,}", fetching, min(rows - upper, 12)),
    ]
    if parked:
        title = f"Parked hosts: {activity.parked.hosts:,}, with {activity.parked.queued:,} URLs"
        parts.append(_list(title, ((reason, "") for reason in parked), len(parked)))
    return Group(*parts)


def sparkline(counts: Sequence[int], width: int) -> str:
    shown = counts[-width:]
    highest = max(shown, default=0) or 1
    return "".join(_BARS[-(-count * (len(_BARS) - 1) // highest)] for count in shown)


def _totals(stats: Statistics, width: int) -> Panel:
    activity = stats.activity
    figures = {
        "visited": f"{stats.visited:,}",
        "stored": f"{stats.stored:,}",
        "queued": f"{stats.queued:,}",
        "words": f"{stats.words:,}",
        "corpus": human_bytes(stats.corpus_bytes),
        "disk lasts": disk_forecast(stats) or "-",
    }
    table = Table.grid(expand=True, padding=(0, 2))
    table.add_row(*figures, style="dim")
    table.add_row(*figures.values(), style="bold")
    nodes = f" on {len(activity.nodes)} nodes" if len(activity.nodes) > 1 else ""
    rate = f"{stats.pages_per_second:,.1f} pages/s{nodes}  "
    chart = sparkline(activity.pages_each_second, max(width - len(rate) - 4, 1))
    lines: list[RenderableType] = [table, Text(), Text.assemble((rate, "bold"), (chart, "cyan"))]
    if activity.note:
        lines.append(Text(harmless(activity.note), "yellow"))
    colour = _COLOURS.get(activity.state, "yellow")
    title = Text.assemble(("Corpusmith ", "bold"), (activity.state, colour), f"  {harmless(stats.folder)}")
    return Panel(Group(*lines), title=title, title_align="left", border_style=colour)


def _list(title: str, rows: Iterable[tuple[str, str]], height: int) -> Panel:
    table = Table.grid(Column(no_wrap=True, ratio=1), Column(justify="right"), expand=True, padding=(0, 1))
    for (name, figure), _ in zip(rows, range(height), strict=False):
        table.add_row(Text(harmless(name)), figure)
    return Panel(table, title=title, title_align="left", border_style="dim", height=max(height, 1) + 2)
