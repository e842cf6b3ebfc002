"""The `corpusmith` command."""

import signal
import subprocess
import sys
from collections.abc import Sequence

import click

from corpusmith.console import (
    copy_command,
    corpus_commands,
    crawl_commands,
    export_command,
    extension_command,
    meta_command,
    operator_commands,
    report_commands,
    retry_command,
    search_commands,
    serve_command,
)
from corpusmith.console.terminal import tell
from corpusmith.console.wrappers.commands import wrapper
from corpusmith.core.errors import CorpusmithError


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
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


for _module in (
    crawl_commands,
    report_commands,
    corpus_commands,
    retry_command,
    operator_commands,
    copy_command,
    export_command,
    search_commands,
    serve_command,
    meta_command,
    extension_command,
):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command):
            corpusmith.add_command(_command)
corpusmith.add_command(wrapper)


def _run_in_child(arguments: Sequence[str]) -> int:
    """Ctrl-C ends the command, and the menu comes back."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.run([sys.executable, "-P", "-m", "corpusmith", *arguments], check=False).returncode
    finally:
        signal.signal(signal.SIGINT, before)


def main() -> None:
    try:
        corpusmith(prog_name="corpusmith")
    except CorpusmithError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        tell(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        sys.exit(1)
