"""The `extension` command."""

import json
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import click

from corpusmith.console.terminal import say
from corpusmith.core.errors import UsageError

# The extension shares these with the renderer and the web pages.
_SHARED = ("fetch/rendering/snapshot.js", "console/web/static/dom.js", "console/web/static/base.css")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), default="corpusmith-extension")
def extension(folder: Path) -> None:
    """Write the browser extension, with which a wrapper is made by clicking.

    FOLDER is corpusmith-extension unless you name another. An earlier copy in it is brought up to date.
    """
    package, manifest_path = files("corpusmith"), folder / "manifest.json"
    is_ours = manifest_path.is_file() and b'"name": "Corpusmith"' in manifest_path.read_bytes()
    if folder.exists() and any(folder.iterdir()) and not is_ours:
        raise UsageError(f"{folder} holds other files. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    own = package / "scraper/extension"
    manifest = json.loads((own / "manifest.json").read_bytes()) | {"version": version("corpusmith")}
    manifest_path.write_text(json.dumps(manifest, indent=2))
    for file in (*own.iterdir(), *map(package.joinpath, _SHARED)):
        if file.name != manifest_path.name:
            (folder / file.name).write_bytes(file.read_bytes())
    say(
        f"Wrote the extension to {folder.absolute()}. In Chrome, Chromium or Edge:\n"
        "  1. Open chrome://extensions, and turn on Developer mode.\n"
        "  2. Press Load unpacked, and choose that folder.\n"
        "  3. Run `corpusmith serve`.\n"
        "  4. On a page, press Alt+Shift+K or the extension's button, and paste the URL that `serve` printed."
    )
