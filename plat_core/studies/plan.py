"""A study as stages of independent tasks. They never depend on the number of workers."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from plat_core.evaluation.grid import GRID, best_sizes, distinct
from plat_core.networks.sizes import PLATSizes
from plat_core.studies.outcomes import Outcome
from plat_core.studies.protocols import AXES, SWEEP_CALIBRATION, Scenario, Study

# Cohorts × first-layer nodes in one task: enough to fill the trainer's stacks, few enough for many cores.
_CPU_NODES = 2048
_MOST_COHORTS = 20


@dataclass(frozen=True, eq=False)
class Task:
    """A call of a function in ``studies.tasks``. Its ``cost`` is a guess, for the order and the time left."""

    key: str
    function: str
    arguments: dict[str, Any]
    cost: float
    suits_gpu: bool = True


@dataclass(frozen=True)
class Stage:
    """Tasks that need the outcomes of earlier stages at most. ``weight`` is their rough part of the time."""

    title: str
    weight: float
    tasks: Callable[[Mapping[str, Outcome]], list[Task]]


def plan(study: Study, *, gpu: bool) -> list[Stage]:
    if study.searches:
        return _plan_search(study, gpu=gpu)
    if study.name == "breast":
        tasks = [
            Task(f"split-{split}", "score_breast_split", {"split": split}, 1) for split in range(study.seeds)
        ]
    else:
        scenarios = study.scenarios
        if study.name == "sweep":
            scenarios = list(dict.fromkeys(each._replace(n=SWEEP_CALIBRATION) for each in scenarios))
        # Seed by seed, so that every point of a chart appears early.
        tasks = [
            Task(_key("scores", each, seed), "score_scenario", {"scenario": each, "seed": seed}, _cost(each))
            for seed in range(study.seeds)
            for each in reversed(scenarios)
        ]
    return [Stage("Training and testing", 1, lambda _: tasks)]


def _plan_search(study: Study, *, gpu: bool) -> list[Stage]:
    cohorts = [(scenario, seed) for scenario in reversed(study.scenarios) for seed in range(study.seeds)]

    def prepare(_: Mapping[str, Outcome]) -> list[Task]:
        return [
            Task(
                _key("cohort", each, seed),
                "prepare_search",
                {"scenario": each, "seed": seed},
                _cost(each),
                False,
            )
            for each, seed in cohorts
        ]

    def cross_validate(done: Mapping[str, Outcome]) -> list[Task]:
        # Networks in one stack take the same number of steps, so they must have the same number of samples.
        by_samples = defaultdict(list)
        for scenario, seed in cohorts:
            arrays = done[_key("cohort", scenario, seed)].arrays
            folds = [fold for name, fold in arrays.items() if name != "cohort"]
            by_samples[scenario.n].append((scenario._asdict() | {"seed": seed}, folds))
        tasks = []
        for sizes in dict.fromkeys(map(distinct, GRID)):
            count = _cohorts_in_task(study, sizes, gpu=gpu)
            for n, alike in by_samples.items():
                for start in range(0, len(alike), count):
                    part = alike[start : start + count]
                    key = f"size-q{sizes.branches}-d{sizes.dim}-h{sizes.heads}-n{n}-{start}"
                    cost = len(part) * n * (sizes.width + 2 * sizes.heads * sizes.branches**2)
                    tasks.append(Task(key, "cross_validate_size", {"sizes": sizes, "cohorts": part}, cost))
        # With the longest first, no worker is left with a long task at the end.
        return sorted(tasks, key=lambda task: -task.cost)

    def refit(done: Mapping[str, Outcome]) -> list[Task]:
        search = pd.DataFrame([row for outcome in done.values() for row in outcome.search])
        by_cohort = search.sort_values(["branches", "dim", "heads"]).groupby([*AXES, "seed"])
        tasks = []
        for scenario, seed in cohorts:
            arguments = {
                "place": scenario._asdict() | {"seed": seed},
                "sizes": best_sizes(by_cohort.get_group((*scenario, seed))),
                "cohort": done[_key("cohort", scenario, seed)].arrays["cohort"],
            }
            # One small network at a time leaves a GPU idle, while the cores can take a cohort each.
            tasks.append(
                Task(_key("scores", scenario, seed), "refit_best", arguments, _cost(scenario), False)
            )
        return tasks

    training = 100 if study.recipe == "classic" else 2 + (study.epochs or 0) / 8
    return [
        Stage("Simulating", 1, prepare),
        Stage("Cross-validating sizes", training, cross_validate),
        Stage("Testing the best sizes", 1.5, refit),
    ]


def _cohorts_in_task(study: Study, sizes: PLATSizes, *, gpu: bool) -> int:
    if study.recipe == "classic":
        # On genes, a cohort's folds are large, and stacking more of them gains nothing.
        return 1
    return _MOST_COHORTS if gpu else min(_MOST_COHORTS, _CPU_NODES // sizes.width)


def _key(kind: str, scenario: Scenario, seed: int) -> str:
    return f"{kind}-p{scenario.p}-r{scenario.r}-e{scenario.target_error}-n{scenario.n}-s{seed}"


def _cost(scenario: Scenario) -> float:
    return scenario.n * (3000 + scenario.p)
