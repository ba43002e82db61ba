"""Simulate a cohort of a chosen difficulty, and write it as CSV files with its known truth."""

import argparse
import shlex
from dataclasses import asdict, replace
from pathlib import Path

_CONSTANTS = {
    "gradient_sd": "spread of the gradient effects, sigma_A (0.3; 0.02 in a planted pathway)",
    "effect_mean": "mean class effect, mu_B (0.2)",
    "effect_sd": "spread of the class effects, sigma_B (0.2)",
    "dispersion_shape": "shape of the Gamma distribution of theta (2)",
    "dispersion_rate": "rate of that distribution (1)",
    "train_share": "share of the samples that logistic regression learns from (0.8)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--n", type=int, default=100, help="samples (100)")
    parser.add_argument("--p", type=int, default=1000, help="genes (1000)")
    parser.add_argument("--r", type=float, default=0.1, help="share of genes that are informative (0.1)")
    parser.add_argument(
        "--target-error", type=float, default=0.25, help="logistic regression's error on new samples (0.25)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--preset", choices=["publication", "planted_pathway"])
    parser.add_argument("--gene-set", metavar="NAME", help="the set to plant (HALLMARK_HYPOXIA)")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same names in DIR")
    constants = parser.add_argument_group("constants")
    for name, meaning in _CONSTANTS.items():
        constants.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="X", help=meaning)


def run(arguments: argparse.Namespace) -> None:
    from plat_core.simulation import PRESETS, simulate
    from plat_core.simulation.files import FILES, simulation_writer
    from plat_core.simulation.settings import choose_preset

    preset = choose_preset(arguments.preset, arguments.gene_set)
    given = {name: value for name in _CONSTANTS if (value := getattr(arguments, name)) is not None}
    constants = replace(PRESETS[preset], **given)
    chosen = {name: getattr(arguments, name) for name in ("n", "p", "r", "target_error", "seed", "gene_set")}
    asked = chosen | {"preset": preset, "constants": asdict(constants)}
    with simulation_writer(arguments.out, asked, overwrite=arguments.overwrite) as write:
        simulation = simulate(**chosen, preset=preset, constants=constants)
        write(simulation)
    expression, samples = (str(arguments.out / name) for name in FILES[:2])
    print(
        f"Simulated {arguments.n:,} samples and {arguments.p:,} genes, "
        f"{len(simulation.informative_genes):,} of them informative.\n"
        f"Logistic regression's error: {simulation.achieved_error:.3f}. "
        f"Best possible ROC-AUC: {simulation.bayes_auc:.3f}.\n"
        f"{simulation.calibration.describe()}\n"
        f"Next: {shlex.join(['plat', 'train', expression, '--samples', samples, '--label', 'class'])}"
    )
