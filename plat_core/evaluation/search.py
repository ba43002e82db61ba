"""Choose PLAT's sizes by cross-validation, with all folds of all data sets training as one stack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from plat_core.data.resampling import Resampling
from plat_core.evaluation.grid import GRID, distinct
from plat_core.evaluation.metrics import roc_auc
from plat_core.inference.scores import standardise, to_probabilities
from plat_core.models.base import fit_standardisation
from plat_core.models.registry import ModelOptions
from plat_core.networks.devices import choose_device, training_dtype
from plat_core.networks.recipes import Recipe, choose_recipe
from plat_core.networks.sample_space import pose_problem
from plat_core.networks.sizes import PLATSizes
from plat_core.networks.stack import Networks
from plat_core.networks.trainer import Member, Problem, train

_FOLDS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """One network's task: its training and test samples, in the coordinates that every size shares.

    Attributes
    ----------
    inputs : ndarray of shape (samples, inputs)
    tested : ndarray of bool, shape (samples,)
    """

    inputs: np.ndarray
    targets: np.ndarray
    tested: np.ndarray
    seed: int


def search_recipe(options: ModelOptions) -> Recipe:
    """Sizes are compared on single networks, also when the final model is an ensemble."""
    name = "classic" if options.recipe == "classic" else "single"
    return choose_recipe(name, epochs=options.epochs, batch_size=options.batch_size)


def prepare_trials(
    values: np.ndarray, targets: np.ndarray, resampling: Resampling | None = None, *, options: ModelOptions
) -> list[Trial]:
    """A trial for each of five folds of log values (samples, genes), standardised from its training part."""
    recipe, device = search_recipe(options), choose_device(options.device, cells=values.size)
    generator = np.random.default_rng(options.random_state)
    folds = (resampling or Resampling.of(range(len(targets)))).folds(
        targets, count=_FOLDS, seed=options.random_state
    )
    trials = []
    for fold in np.unique(folds):
        tested = folds == fold
        scores = torch.from_numpy(standardise(values, *fit_standardisation(values[~tested])))
        problem = pose_problem(
            scores.to(device, training_dtype(device)), targets, ~tested[None], recipe, generator
        )[0]
        inputs = problem.inputs.float().cpu().numpy()
        trials.append(Trial(inputs=inputs, targets=targets, tested=tested, seed=problem.members[0].seed))
    return trials


def run_trials(sizes: PLATSizes, trials: Sequence[Trial], *, options: ModelOptions) -> np.ndarray:
    """Train a network of these sizes for each trial, all at once, and give each one's test ROC-AUC.

    The trials may come from different data sets with the same classes; under ``classic``, also the same genes.
    """
    device = choose_device(options.device, cells=sum(trial.inputs.size for trial in trials))
    starts = np.cumsum([0, *(len(trial.targets) for trial in trials)])
    inputs = np.zeros((starts[-1], max(trial.inputs.shape[1] for trial in trials)), dtype=np.float32)
    members, test_rows = [], []
    for start, trial in zip(starts, trials, strict=False):
        inputs[start : start + len(trial.targets), : trial.inputs.shape[1]] = trial.inputs
        members.append(Member(start + np.flatnonzero(~trial.tested), trial.seed))
        test_rows.append(start + np.flatnonzero(trial.tested))
    targets = np.concatenate([trial.targets for trial in trials])
    problem = Problem(
        inputs=torch.from_numpy(inputs).to(device),
        targets=torch.from_numpy(targets).to(device),
        classes=int(targets.max()) + 1,
        members=members,
    )
    networks = Networks(sizes, train(sizes, problem, search_recipe(options))[0])
    logits = networks.logits_of_rows(problem.inputs, test_rows)
    return np.array(
        [roc_auc(targets[rows], to_probabilities(own)) for rows, own in zip(test_rows, logits, strict=True)]
    )


def search_sizes(
    values: np.ndarray, targets: np.ndarray, resampling: Resampling | None = None, *, options: ModelOptions
) -> pd.DataFrame:
    """The mean ROC-AUC over five folds for each ``branches``, ``dim`` and ``heads`` of the grid."""
    trials = prepare_trials(values, targets, resampling, options=options)
    areas = {
        sizes: pd.Series(run_trials(sizes, trials, options=options)).mean()
        for sizes in dict.fromkeys(map(distinct, GRID))
    }
    return pd.DataFrame([vars(sizes) | {"roc_auc": areas[distinct(sizes)]} for sizes in GRID])
