"""What the Othello commands share."""

from pathlib import Path
from typing import Annotated

import typer

from tickboard.cli import common

Names = Annotated[
    Path | None, typer.Option(help="The folder of WTHOR's name files, if not beside the games.")
]
Depth = Annotated[int | None, typer.Option(help="How many moves to look ahead.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 2 if a game is left out.")]
BookFile = Annotated[
    Path | None, typer.Option("--book", help="An opening book, in place of the shipped one.")
]
NoBook = Annotated[bool, typer.Option("--no-book", help="Search every move: use no opening book.")]
WeightsFile = Annotated[
    Path | None, typer.Option("--weights", help="A file from `train`, in place of the shipped one.")
]


class LeftOut(list[int]):
    """The numbers of the games that could not be read or written."""

    def note(self, number: int, error: Exception) -> None:
        self.append(number)
        common.warn(str(error))

    def finish(self, strict: bool) -> None:
        if self and strict:
            raise typer.Exit(common.BAD_INPUT)
