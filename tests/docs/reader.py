"""Follows a page as a reader would: block by block, in one folder and one Python session.

| Block                      | Check                                                            |
|----------------------------|------------------------------------------------------------------|
| python                     | it runs                                                          |
| pycon                      | it runs, and its output matches, as in doctest                   |
| sh                         | each command runs, and exits with 0 or as `# exits with N` says  |
| console                    | the same for each `$ ` line, which must print what is below it   |
| text                       | the block above printed it                                       |
| toml                       | it loads as cards                                                |
| with title="FILE"          | it is added to that file, which a later block must use           |
| with title="examples/FILE" | it is an excerpt of that file                                    |
| `<!-- not run: WHY -->`    | above a block: its commands and options exist, or its code parses |
| `<!-- checked by TEST -->` | above a block: that test exists in tests/docs                    |

In output and in excerpts, `...` stands for anything.
"""

import doctest
import os
import re
import runpy
import sys
from pathlib import Path
from unittest import mock

from docs.pages import blocks_in

from docs import commands
from tickboard.cards import parse_cards

TESTS = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))


class Reader:
    def __init__(self, cli, capsys, names):
        self.cli, self.capsys, self.names = cli, capsys, names
        self.printed = ""
        self.shipped = {file.resolve() for file in Path().rglob("*")}

    def follow(self, markdown, page="the page"):
        blocks = list(blocks_in(markdown))
        fences = re.findall(r"^[ >]*(?:```|~~~)", markdown, re.MULTILINE)
        assert len(fences) == 2 * len(blocks), "a block is not closed, or is quoted"
        for index, block in enumerate(blocks):
            later = "".join(each.text for each in blocks[index + 1 :] if each.is_run)
            try:
                self.check(block, later)
            except BaseException as error:
                error.add_note(f"in the block at {page}:{block.line}")
                raise

    def check(self, block, later):
        if block.file and Path(block.file).resolve() in self.shipped:
            assert shows(block.text, Path(block.file).read_text("utf-8")), "it is no excerpt"
            return
        if block.file:
            with open(block.file, "a", encoding="utf-8") as file:
                file.write(block.text)
        if block.note.startswith("checked by "):
            assert f"def {block.note.split()[-1]}(" in TESTS, "there is no such test"
        elif not block.is_run:
            commands.check_unrun(block)
        elif block.file:
            assert block.file.removesuffix(".py") in later, f"nothing uses {block.file}"
        else:
            check = getattr(self, f"check_{block.language}", None)
            assert check, "nothing checks this block"
            check(block)

    def check_python(self, block):
        file = Path(f"line{block.line}.py").resolve()  # the compiler reads rules from their file
        file.write_text(block.text, encoding="utf-8")
        exec(compile(block.text, file, "exec"), self.names)
        self.printed = self.capsys.readouterr().out

    def check_pycon(self, block):
        test = doctest.DocTestParser().get_doctest(block.text, {}, "pycon", None, block.line)
        test.globs, report = self.names, []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        failed, tried = runner.run(test, out=report.append, clear_globs=False)
        assert (failed, tried > 0) == (0, True), "".join(report)

    def check_sh(self, block):
        self.printed = ""
        for command in commands.commands_in(block):
            printed = self.run(command)
            assert shows(command.output, printed), f"{command.line} printed:\n{printed}"
            self.printed += printed

    check_console = check_sh

    def check_text(self, block):
        assert shows(block.text, self.printed), f"what was printed is:\n{self.printed}"

    def check_toml(self, block):
        parse_cards(block.text)

    def run(self, command):
        """What the command printed."""
        program, *arguments = command.words
        assert commands.can_run(command.words), f"mark as <!-- not run: WHY -->: {command.line}"
        if program == "tickboard":
            done = self.cli(*arguments)
            assert done.code == command.status, f"{command.line}\n{done.out}{done.err}"
            return done.out + done.err
        if program == "cd":
            os.chdir(*arguments)
        else:
            with mock.patch.object(sys, "argv", arguments):
                runpy.run_path(os.path.abspath(arguments[0]), run_name="__main__")
        return self.capsys.readouterr().out


def shows(excerpt, whole):
    """Whether the excerpt is in the whole, apart from `...` and spaces at the ends of lines."""
    excerpt, whole = (re.sub(r" +$", "", text, flags=re.MULTILINE) for text in (excerpt, whole))
    place = 0
    for part in excerpt.split("..."):
        if (place := whole.find(part, place)) < 0:
            return False
        place += len(part)
    return True
