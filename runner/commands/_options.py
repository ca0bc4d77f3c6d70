"""Arguments that several commands take."""

from pathlib import Path

import click

spec = click.argument("source", metavar="SPEC")
result = click.argument("result", metavar="OUT", type=click.Path(path_type=Path))
output = click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="The result file.  [default: results/NAME.nc]"
)
settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change a key of the spec. May be repeated."
)
extend = click.option(
    "--extend", is_flag=True, help="Keep the existing runs, and compute only the new samples or grid values."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace an existing result, or another spec's parts."
)
