"""`tickboard serve`."""

import os
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from tickboard.cli.common import Options, parse_options, warn

commands = typer.Typer()

_GIL_SLICE_SECONDS = 0.0002
_EXIT_SECONDS = 0.5


@commands.command()
def serve(
    games: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE.py:name]...", help="Games of your own to put on the table."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(help="By default 8425, or a free one if that is taken.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Don't open a browser.")] = False,
    option: Options = None,
) -> None:
    """Play, edit and replay every game in the browser."""
    import webbrowser

    from tickboard.web.guards import is_loopback
    from tickboard.web.server import Server

    server = Server(
        host, port, games=games or (), options=parse_options(option), warm_ahead=not games
    )
    print(f"The table is at {server.url} (Ctrl-C closes it)", flush=True)
    if not is_loopback(host):
        for url in server.public_urls():
            print(f"Other machines reach it at {url}", flush=True)
        warn("anyone who can reach this machine can open rooms and read the saved replays")
    if not no_open:
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    # Each kernel call and each send gives up the GIL. A worker must hand it back promptly.
    sys.setswitchinterval(_GIL_SLICE_SECONDS)
    with suppress(KeyboardInterrupt):
        server.run()
    # Python would wait for a solver whose answer nobody will read.
    impatience = threading.Timer(_EXIT_SECONDS, os._exit, [0])
    impatience.daemon = True
    impatience.start()
