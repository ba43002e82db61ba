"""The figures in "Self-Attention over Parallel Dense Embeddings for High-Dimensional Omic Data"."""

from plat_core.networks.sizes import PLATSizes

BEST_SIZES = {1000: PLATSizes(4, 64, 4), 5000: PLATSizes(8, 16, 1)}
"""By the number of genes."""

ABLATION = {(1000, "branches", 1): 0.791, (1000, "branches", 4): 0.849}
"""ROC-AUC by the number of genes, the size that is varied, and its value."""

_COLUMNS = ("roc_auc", "roc_auc_sd", "pr_auc", "balanced_accuracy", "sensitivity", "specificity")
_ROWS = {
    (1000, "mlp"): (0.863, 0.074, 0.863, 0.778, 0.805, 0.752),
    (1000, "plat"): (0.887, 0.071, 0.885, 0.821, 0.853, 0.790),
    (1000, "ft_transformer"): (0.883, 0.059, 0.887, 0.783, 0.869, 0.698),
    (5000, "mlp"): (0.864, 0.064, 0.874, 0.787, 0.840, 0.734),
    (5000, "plat"): (0.859, 0.076, 0.879, 0.766, 0.841, 0.690),
    (5000, "ft_transformer"): (0.878, 0.056, 0.890, 0.781, 0.804, 0.759),
    (None, "mlp"): (0.948, 0.030, 0.977, 0.920, 0.967, 0.873),
    (None, "plat"): (0.949, 0.027, 0.980, 0.900, 0.959, 0.842),
    (None, "ft_transformer"): (0.936, 0.021, 0.973, 0.874, 0.955, 0.793),
}
SCORES = {key: dict(zip(_COLUMNS, row, strict=True)) for key, row in _ROWS.items()}
"""By the number of simulated genes, or ``None`` for the breast tumours, and the model."""

SCENARIO = {"r": 0.1, "target_error": 0.25, "n": 100}
"""The settings at which our simulations are set beside those figures."""

CLAIMS = {
    "search": "The best sizes were q = 4, d = 64, h = 4 for 1,000 genes, and q = 8, d = 16, h = 1 for 5,000.",
    "ablation": "For 1,000 genes, ROC-AUC rose from 0.791 with one branch to 0.849 with four (p = 0.002). "
    "The number of heads made no difference.",
    "compare": "No pair of the three networks differed significantly.",
    "sparsity": "PLAT led the MLP only at r = 10%, from about 1,000 genes, and less so as genes were added.",
    "lightweight": "At about 15,000, 30,000, 64,000 and 133,000 parameters, the middle sizes kept their "
    "ROC-AUC and the smallest varied more.",
    "breast": "On 499 patients, the best were a ROC-AUC of 0.949 (PLAT) and a balanced accuracy of 0.920 "
    "(MLP).",
}


def best_on_breast(measure: str) -> float:
    return max(scores[measure] for (genes, _), scores in SCORES.items() if genes is None)
