from contextlib import closing
from pathlib import Path

import click

from runner.commands import _options


@click.command()
@_options.result
@click.option("--partial", is_flag=True, help="Write what there is, marking missing runs not_run.")
def command(result: Path, partial: bool) -> None:
    """Assemble a result from its finished parts."""
    from runner.collection import collect
    from runner.progress import visible
    from runner.recap import recap
    from runner.stop import StopRequest, stopping_when_full
    from runner.store.workspace import Workspace

    with StopRequest().listening() as stop, stopping_when_full(), closing(visible()) as progress:
        collect(Workspace(result), stop, progress, partial=partial)
    click.echo("\n".join(recap(result)))
