"""Cooperative groups."""

from conformance.scenarios import run_scenario, scenarios_in


@scenarios_in("groups")
def test_scenario(backend, stem, name):
    run_scenario(stem, name, backend)
