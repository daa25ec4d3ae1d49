from pathlib import Path

import pytest

from tickboard.cards import read_scenarios, run_scenario

SCENARIOS = read_scenarios(Path(__file__).with_name("scenarios.json"))


@pytest.mark.bounds
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["id"])
def test_the_scenario_passes_on_any_seed(scenario):
    for seed in range(3):
        result = run_scenario(scenario, seed=seed)
        assert result.passed, f"{result.failures}\n{result.explanation}"
