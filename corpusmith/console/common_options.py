"""Options that commands of several modules take."""

import click

json_option = click.option("--json", "as_json", is_flag=True, help="A JSON object a line.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
