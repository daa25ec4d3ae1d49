"""The commands in a block, and a check of those that can't be run."""

import importlib.util
import re
import shlex
import tomllib
from pathlib import Path
from typing import NamedTuple

from support import ROOT, tickboard_command

# These wait for a person or a peer, or take minutes.
ENDLESS = ("serve", "host", "join", "compile", "othello gtp", "othello nboard", "othello train")
# Other people's programs, whose arguments say nothing about this project.
FOREIGN = ("cd", "git", "export", "source", "npm", "docker")


class Command(NamedTuple):
    line: str
    output: str

    @property
    def words(self):
        return shlex.split(self.line, comments=True)

    @property
    def status(self):
        stated = re.search(r"# exits with (\d+)", self.line)
        return int(stated[1]) if stated else 0


def commands_in(block):
    text = block.text.replace("\\\n", " ")
    if text.startswith("$ "):
        parts = (part.partition("\n") for part in re.split(r"^\$ ", text, flags=re.MULTILINE))
        found = [Command(line, output.strip("\n")) for line, _, output in parts]
    else:
        found = [Command(line, "") for line in text.splitlines()]
    return [command for command in found if command.words]


def can_run(words):
    program, rest = words[0], " ".join(words[1:]) + " "
    if program == "tickboard":
        return "--help" in words or not rest.startswith(tuple(f"{each} " for each in ENDLESS))
    return program == "cd" or (program == "python" and words[1].endswith(".py"))


def check_unrun(block):
    if block.language == "python":
        compile(block.text, "block", "exec")
    elif block.language == "toml":
        tomllib.loads(block.text)
    elif block.language in ("sh", "console"):
        for command in commands_in(block):
            parse(command.words)


def parse(words):
    while re.match(r"[A-Z_]+=", words[0]):  # variables of the environment
        words = words[1:]
    program = Path(words[0]).name
    if program not in FOREIGN:
        assert program in PARSERS, f"nothing checks the command {program}"
        PARSERS[program](words[1:])


def descend(command, arguments):
    """Have a Click command, and then each subcommand, parse its own arguments."""
    while hasattr(command, "commands") and arguments[0] in command.commands:
        command, arguments = command.commands[arguments[0]], arguments[1:]
    assert not hasattr(command, "commands") or arguments[0].startswith("-"), arguments[0]
    if not {"--help", "--version"} & set(arguments):
        command.make_context(command.name, list(arguments))


def parse_tickboard(arguments):
    descend(tickboard_command(), arguments)
    must_exist(word.split(":")[0] for word in arguments if word.startswith("examples/"))


def parse_dask(arguments):
    descend(importlib.import_module(f"distributed.cli.dask_{arguments[0]}").main, arguments[1:])


def parse_make(arguments):
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for target in arguments:
        assert "=" in target or target in targets, f"there is no target {target}"


def parse_pip(arguments):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extras in re.findall(r"\[(.*?)\]", " ".join(arguments)):
        assert set(extras.split(",")) <= set(project["optional-dependencies"]), extras


def parse_python(arguments):
    if arguments[0] != "-m":
        must_exist(arguments[:1])
    elif arguments[1] in PARSERS:
        parse(arguments[1:])
    else:
        assert importlib.util.find_spec(arguments[1]), arguments[1]


def must_exist(paths):
    for path in paths:
        assert Path(path).exists() or (ROOT / path).exists(), f"there is no {path}"


PARSERS = {
    "tickboard": parse_tickboard,
    "dask": parse_dask,
    "make": parse_make,
    "pip": parse_pip,
    "python": parse_python,
    "python3": parse_python,
    "pytest": lambda arguments: must_exist(word for word in arguments if word.startswith("tests")),
}
