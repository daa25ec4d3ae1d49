from pathlib import Path

import pytest

from tickboard.cards import read_scenarios, run_scenario

HERE = Path(__file__).parent
SCENARIOS = read_scenarios(HERE / "scenarios.json") + read_scenarios(HERE / "edge_cases.json")


@pytest.mark.bounds
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["id"])
def test_the_scenario_passes_on_any_seed(scenario):
    for seed in range(3):
        result = run_scenario(scenario, seed=seed)
        assert result.passed, f"{result.failures}\n{result.explanation}"
