"""What workers do. A task's outcome follows from its arguments alone, and it touches no file of the study."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from plat_core.data.bundled import load_cohort
from plat_core.data.cohort import Cohort
from plat_core.data.preprocessing import Preprocessor
from plat_core.errors import InputError
from plat_core.evaluation.grid import GRID, distinct
from plat_core.evaluation.metrics import call_classes, score_predictions
from plat_core.evaluation.search import Trial, prepare_trials, run_trials
from plat_core.evaluation.splits import split_cohort
from plat_core.inference.scores import to_probabilities
from plat_core.models.registry import ModelOptions, make_model
from plat_core.networks.devices import choose_device
from plat_core.networks.sizes import PLATSizes
from plat_core.simulation import simulate
from plat_core.studies.cohorts import Population, Samples, from_arrays, to_arrays
from plat_core.studies.outcomes import Arrays, Outcome, Row
from plat_core.studies.protocols import CEILING, DEFAULT_PLAT, ESR1, Scenario, Study

_FOLDS = 5
_FRESH_METRICS = ("roc_auc", "accuracy", "balanced_accuracy")
_thread_pools = cache(ThreadpoolController)


def use_one_thread() -> None:
    """Sums come out the same only on the same number of threads, and a Dask worker may have any."""
    torch.set_num_threads(1)
    _thread_pools().limit(limits=1)


def survey(study: Study, device: str) -> list[str]:
    """Check the settings, and name the GPUs that ``device`` stands for on this worker."""
    study.check_scenarios()
    chosen = choose_device(device)
    if chosen.type == "cuda" and chosen.index is None:
        return [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return [] if chosen.type == "cpu" else [str(chosen)]


def prepare_search(study: Study, scenario: Scenario, seed: int, device: str) -> Outcome:
    """Simulate a cohort, and find the coordinates of its training part's folds for all sizes to share."""
    cohort = to_arrays(simulate(**scenario._asdict(), seed=seed))
    training = from_arrays(cohort)[1].split(seed)[0]
    trials = prepare_trials(
        training.values, training.targets, options=study.options(seed=seed, device=device)
    )
    folds = {f"fold{fold}": _pack(trial) for fold, trial in enumerate(trials)}
    return Outcome(arrays={"cohort": cohort} | folds)


def cross_validate_size(
    study: Study, sizes: PLATSizes, cohorts: Sequence[tuple[Row, list[Arrays]]], device: str
) -> Outcome:
    """Train one size on every fold of several cohorts, as one stack."""
    trials = [_unpack(fold) for _, folds in cohorts for fold in folds]
    areas = iter(run_trials(sizes, trials, options=study.options(seed=0, device=device)))
    rows = []
    for place, folds in cohorts:
        area = float(np.nanmean([next(areas) for _ in folds]))
        rows += [place | vars(same) | {"roc_auc": area} for same in GRID if distinct(same) == sizes]
    return Outcome(search=rows)


def refit_best(study: Study, place: Row, sizes: PLATSizes, cohort: Arrays, device: str) -> Outcome:
    """Fit the sizes that won a cohort's search to its whole training part, and test them once."""
    population, samples = from_arrays(cohort)
    contenders = {name: (model, sizes) for name, (model, _) in study.contenders(place["p"]).items()}
    rows = _score_cohorts(study, contenders, population, [samples], place["seed"], device)
    return Outcome(scores=[place | row for row in rows])


def score_scenario(study: Study, scenario: Scenario, seed: int, device: str) -> Outcome:
    """Simulate, then fit and test each model. A sweep draws a cohort of each n from the one population."""
    try:
        simulation = simulate(**scenario._asdict(), seed=seed)
    except InputError as error:
        # One corner of a grid that cannot be calibrated should not cost the rest.
        return Outcome(notices=[f"Seed {seed} was left out. {error}"])
    population, samples = from_arrays(to_arrays(simulation))
    cohorts = [population.draw(n, seed) for n in study.n] if study.name == "sweep" else [samples]
    rows = _score_cohorts(study, study.contenders(scenario.p), population, cohorts, seed, device)
    return Outcome(scores=[scenario._asdict() | {"seed": seed} | row for row in rows])


def score_breast_split(study: Study, split: int, device: str) -> Outcome:
    """Each run of five splits is one stratified cross-validation, so it tests every patient once."""
    cohort = _breast()
    splits = split_cohort(cohort, classes=cohort.classes, folds=_FOLDS, seed=split // _FOLDS)
    fold = list(splits)[split % _FOLDS]
    # As published, no gene is dropped for being weakly expressed.
    preprocessor = Preprocessor(cohort.scale).fit(splits.values, rows=fold.training_rows)
    training, test = (
        preprocessor.transform(splits.values, rows=rows) for rows in (fold.training_rows, fold.test_rows)
    )
    genes = cohort.expression.columns[preprocessor.kept_]
    fits = {
        name: (model, study.options(seed=split, device=device, sizes=sizes))
        for name, (model, sizes) in study.contenders(len(genes)).items()
    }
    default = ModelOptions(device=device, random_state=split)
    rows = []
    for name, (model, options) in (
        fits | {DEFAULT_PLAT: ("plat", default), ESR1: ("ridge", default)}
    ).items():
        columns = [genes.get_loc("ESR1")] if name == ESR1 else slice(None)
        fitted = make_model(model, options).fit(training[:, columns], fold.training_targets)
        probabilities = fitted.predict_proba(test[:, columns])
        scores = _score(fold.test_targets, probabilities, fold.shares)
        rows.append({"seed": split, "model": name} | _describe(fitted) | scores)
    return Outcome(scores=rows)


def _score_cohorts(
    study: Study,
    contenders: dict[str, tuple[str, PLATSizes]],
    population: Population,
    cohorts: Sequence[Samples],
    seed: int,
    device: str,
) -> Iterator[Row]:
    """Test on each cohort's own 20%, as published, and on fresh samples, where a score is far steadier."""
    fresh = population.fresh(seed)
    even = np.array([0.5, 0.5])
    parts = [cohort.split(seed) for cohort in cohorts]
    tested = [fresh, *(test for _, test in parts)]
    best = to_probabilities(population.best_log_odds(np.vstack([part.counts for part in tested]))[:, None])
    best_fresh, *best_tests = np.split(best, np.cumsum([len(part.targets) for part in tested[:-1]]))

    def score(test: Samples, on_test: np.ndarray, on_fresh: np.ndarray, shares: np.ndarray) -> Row:
        anew = _score(fresh.targets, on_fresh, shares)
        return _score(test.targets, on_test, shares) | {f"fresh_{key}": anew[key] for key in _FRESH_METRICS}

    for cohort, (training, test), best_test in zip(cohorts, parts, best_tests, strict=True):
        n, shares = len(cohort.targets), np.bincount(training.targets) / len(training.targets)
        for name, (model, sizes) in contenders.items():
            fitted = make_model(model, study.options(seed=seed, device=device, sizes=sizes))
            fitted.fit(training.values, training.targets)
            scores = score(
                test, fitted.predict_proba(test.values), fitted.predict_proba(fresh.values), shares
            )
            recovery = population.recovery(fitted.feature_importances_)
            yield {"n": n, "model": name} | _describe(fitted) | scores | recovery
        yield {"n": n, "model": CEILING} | score(test, best_test, best_fresh, even)


def _score(targets: np.ndarray, probabilities: np.ndarray, shares: np.ndarray) -> Row:
    return score_predictions(targets, probabilities, call_classes(probabilities, shares))


def _describe(fitted: Any) -> Row:
    sizes = fitted.sizes() if hasattr(fitted, "sizes") else None
    own = vars(sizes) if isinstance(sizes, PLATSizes) else {}
    return own | {"parameters": getattr(fitted, "n_parameters_", None)}


def _pack(trial: Trial) -> Arrays:
    return vars(trial) | {"seed": np.array([trial.seed])}


def _unpack(fold: Arrays) -> Trial:
    fields: dict[str, Any] = fold | {"seed": fold["seed"].item()}
    return Trial(**fields)


@cache
def _breast() -> Cohort:
    return load_cohort("tcga_brca", label="er_status")
