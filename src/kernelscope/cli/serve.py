"""`kernelscope serve`."""

from pathlib import Path

import click


@click.command()
@click.argument("paths", nargs=-1, metavar="[REPORT]...", type=Path)
@click.option("--port", type=click.IntRange(0, 65535), default=5006, show_default=True, help="0 picks a free one.")
@click.option("--address", default="127.0.0.1", show_default=True, help="The interface to listen on.")
@click.option("--show", is_flag=True, help="Open the dashboard in a browser.")
@click.option(
    "--folder", "folders", multiple=True, type=Path, help="Also offer the reports in this folder. Repeatable."
)
@click.option(
    "--allow-websocket-origin",
    "origins",
    multiple=True,
    metavar="HOST[:PORT]",
    help="Another name by which browsers reach the server, such as a proxy's. Repeatable.",
)
def serve(
    paths: tuple[Path, ...], port: int, address: str, show: bool, folders: tuple[Path, ...], origins: tuple[str, ...]
) -> None:
    """Open reports in the dashboard.

    Give one file or folder, a baseline and a candidate, or the steps of a tuning series. With none, it shows a demo.
    """
    # Imported here, so that `kernelscope --help` does not wait for Panel.
    from kernelscope.app.library import DEMO, ServedPaths
    from kernelscope.app.server import ALL_INTERFACES, create_server

    served = ServedPaths(paths or folders[:1], folders if paths else folders[1:]) if paths or folders else DEMO
    server = create_server(served, address=address, port=port, origins=origins)
    server.start()
    click.echo(f"The dashboard is at http://{'localhost' if address == ALL_INTERFACES else address}:{server.port}/")
    click.echo("Press Ctrl-C to stop.")
    if show:
        server.io_loop.add_callback(server.show, "/")
    server.io_loop.start()
