"""The `tickboard` command. Commands import the library only when they run, so --help is quick."""

import importlib
import io
import os
import pkgutil
import sys
import warnings
from typing import Annotated

import typer

import tickboard
from tickboard.cli.common import BAD_INPUT, INTERRUPTED, command_group, warn
from tickboard.core.usercode import blame_user_code

__all__ = ["main"]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tickboard {tickboard.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _build() -> typer.Typer:
    app = command_group("Deterministic game simulation for Python, at native speed.")
    app.callback()(_options)
    # A module offers top-level `commands`, or a `group` that is named after it.
    names = sorted((found.name for found in pkgutil.iter_modules(__path__)), key="verbs".__ne__)
    for name in names:
        module = importlib.import_module(f"{__name__}.{name}")
        if hasattr(module, "commands"):
            app.add_typer(module.commands)
        if hasattr(module, "group"):
            app.add_typer(module.group, name=name)
    return app


def main(args: list[str] | None = None) -> None:
    """Run a command and exit: with 0 for success, 1 for a failed check, 2 for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    if os.getcwd() not in sys.path:  # so that `module:name` finds the user's own modules
        sys.path.append(os.getcwd())
    with warnings.catch_warnings():
        warnings.simplefilter("always", tickboard.TickboardWarning)
        warnings.showwarning = lambda message, *details, **more: warn(str(message))
        try:
            _build()(args, prog_name="tickboard")
        except KeyboardInterrupt:  # before a command is running, or while it reports
            sys.exit(INTERRUPTED)
        except Exception as error:
            known = error if isinstance(error, tickboard.TickboardError) else blame_user_code(error)
            if known is None:
                raise
            warn(str(known), "error")
            sys.exit(BAD_INPUT)
