"""What tests share. `from support import SHARED` works in any test file."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from typer.main import get_command

from tickboard.cli import _build

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
FIXTURES = ROOT / "tests" / "fixtures"
EXAMPLES = ROOT / "examples"


class Finished(NamedTuple):
    """What a command left behind."""

    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@cache
def tickboard_command():
    """Typer takes longer to read all the commands than most take to run."""
    return get_command(_build())
