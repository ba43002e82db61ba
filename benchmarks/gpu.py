"""Each network's default fit on the GPU, beside the same fit on the CPU and the plain loop on that GPU.

python -m benchmarks.gpu

The plain loop trains one network, where a default fit trains 25, and is scaled up from its first steps.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from joblib import cpu_count
from sklearn.metrics import roc_auc_score

from benchmarks.plain import PlainFT, PlainMLP, PlainPLAT
from benchmarks.speed import plain_ways
from benchmarks.speed.stopwatch import measure_steadily
from benchmarks.speed.workload import Workload
from benchmarks.timing import print_table
from plat_core.models.registry import ModelOptions, make_model, model_title
from plat_core.networks.devices import choose_device, describe_device

SIZES = ((100, 1000), (500, 20_000), (5000, 20_000))
PLAIN = {"plat": PlainPLAT, "mlp": PlainMLP, "ft_transformer": PlainFT, "bah": None}


def compare(name, values, targets):
    """Train on four fifths of the samples, and score the rest."""
    tested, small = np.arange(len(targets)) % 5 == 0, len(targets) <= 100
    training = values[~tested], targets[~tested]
    times, cases = [], []
    for device in ("auto", "cpu"):
        model = make_model(name, ModelOptions(device=device))
        times.append(measure_steadily(lambda _, model=model: model.fit(*training), warm_up=small).seconds)
        cases.append(model.predict_proba(values[tested])[:, 1])
    fit_plainly = partial(plain_ways.network, PLAIN[name], *training, device=choose_device().type)
    plain = PLAIN[name] and measure_steadily(fit_plainly, warm_up=small)
    return [
        model_title(name),
        times[0],
        times[1] / times[0],
        plain.seconds / times[0] if plain else "",
        " and ".join(f"{roc_auc_score(targets[tested], own):.3f}" for own in cases),
        f"{np.abs(cases[0] - cases[1]).mean():.4f}",
    ]


def rows(folder):
    for samples, genes in SIZES:
        training = Workload(folder, samples=samples, genes=genes).training
        for name in PLAIN:
            yield [f"{samples:,} × {genes:,}", *compare(name, *training)]


def main():
    if choose_device().type == "cpu":
        raise SystemExit("There is no GPU.")
    print(f"{describe_device()}, with {cpu_count()} cores.\n")
    header = ["Cohort", "Model", "GPU, s", "Times the CPU's speed", "Times the plain loop's"]
    with tempfile.TemporaryDirectory() as folder:
        print_table([*header, "AUC on GPU and CPU", "Mean gap in probability"], rows(Path(folder)))


if __name__ == "__main__":
    main()
