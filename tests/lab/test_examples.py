import shlex

import pytest
from support import EXAMPLES
from test_docs import blocks

from tickboard import lab
from tickboard.core.usercode import import_file


@pytest.mark.parametrize("page", ["docs/lab.md", "docs/lab-tournaments.md"])
def test_the_manuals_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks(page, "python")
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), {"__name__": __name__})
    for line in "".join(blocks(page, "sh")).splitlines():
        assert cli(*shlex.split(line)[1:]).code == 0


def test_the_trained_agent_beats_the_random_bot():
    agent = import_file(EXAMPLES / "train_othello.py").train(rounds=80)
    best = lab.match("othello", {"agent": agent, "random": "random"}, 400).standings[0]
    assert best.bot == "agent"
    assert best.win_rate >= 0.8
