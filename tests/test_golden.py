"""Each game's rules and hashes are pinned by a playthrough. `make golden` rewrites them."""

import pytest
from support import ROOT

import tickboard
from tickboard.testing import playthrough


@pytest.mark.bounds
@pytest.mark.parametrize("game_name", tickboard.games())
def test_the_playthrough_is_unchanged(game_name, request):
    golden = ROOT / "tests" / "golden" / f"{game_name}.txt"
    actual = playthrough(game_name, seed=1)
    if request.config.getoption("--update-golden"):
        golden.write_text(actual, encoding="utf-8")
    assert actual.splitlines() == golden.read_text(encoding="utf-8").splitlines()
