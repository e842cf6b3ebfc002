"""The `corpusmith` command."""

import signal
import subprocess
import sys
from collections.abc import Sequence

import click

from corpusmith.console.lazy_group import LazyGroup
from corpusmith.console.terminal import show_warnings, tell
from corpusmith.core.errors import CorpusmithError, as_user_error

_OWN = "corpusmith.console.commands"
_COMMANDS = {
    "start": (f"{_OWN}.running", "Start a new crawl, from an XML file or from URLs."),
    "resume": (f"{_OWN}.running", "Go on with a crawl, with its configuration file as it is now."),
    "watch": (f"{_OWN}.status", "Show live statistics and the URLs being fetched."),
    "stats": (f"{_OWN}.status", "Print a crawl's statistics."),
    "pause": (f"{_OWN}.status", "Hold a running crawl until `resume`."),
    "stop": (f"{_OWN}.status", "End a running crawl cleanly."),
    "why": (f"{_OWN}.inspecting", "Tell what became of a URL, and which rule decided."),
    "sample": (f"{_OWN}.inspecting", "Show random pages, by host or outcome."),
    "verify": (f"{_OWN}.inspecting", "Check the three series against each other and the database."),
    "retry": (f"{_OWN}.requeueing", "Queue URLs again, by host or outcome."),
    "block": (f"{_OWN}.requeueing", "Stop asking a host and the hosts under it, at once."),
    "remove": (f"{_OWN}.removing", "Erase a page, or all pages of a host, for good."),
    "discard": (f"{_OWN}.removing", "Delete a session's own files and tables, for a fresh start."),
    "copy": (f"{_OWN}.copy", "Back a crawl up, restore it, or move it to another database."),
    "reprocess": (f"{_OWN}.reprocess", "Build a corpus again from its originals, or from WARC files."),
    "export": (f"{_OWN}.export", "Write the corpus for another tool, with a data card."),
    "search": (f"{_OWN}.search", "Find pages by their words, the best first."),
    "concordance": (f"{_OWN}.search", "Print each use of a word in its context."),
    "frequencies": (f"{_OWN}.search", "List the words by how often they are used."),
    "extract": (f"{_OWN}.extract", "Print the main text of URLs or files."),
    "meta": (f"{_OWN}.meta", "Show the structured data and metadata of URLs or files."),
    "serve": (f"{_OWN}.serve", "Serve the dashboard, search, live data and projects."),
    "extension": (f"{_OWN}.extension", "Write the browser extension that makes wrappers."),
    "wrapper": ("corpusmith.console.wrappers.commands", "Learn and run wrappers, which turn pages into tables."),
}


@click.group(
    cls=LazyGroup, lazy=_COMMANDS, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="corpusmith")
@click.pass_context
def corpusmith(context: click.Context) -> None:
    """Crawl a part of the web into a clean text corpus.

    DIR is the corpus folder, or the XML file that names it. With no command, a terminal gets a menu.
    """
    if context.invoked_subcommand is None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise click.UsageError("Name a command; the menu needs a terminal.")
        from corpusmith.console.menu import menu

        menu(_run_in_child)


def _run_in_child(arguments: Sequence[str]) -> int:
    """Ctrl-C ends the command, and the menu comes back."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run([sys.executable, "-P", "-m", "corpusmith", *arguments], check=False).returncode
    finally:
        signal.signal(signal.SIGINT, before)


def main() -> None:
    show_warnings()
    try:
        corpusmith(prog_name="corpusmith")
    except (CorpusmithError, OSError) as cause:
        error = as_user_error(cause)
        tell(f"Error: {error}")
        sys.exit(error.exit_status)
