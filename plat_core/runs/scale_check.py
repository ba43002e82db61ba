"""Keep a run's final models from scoring values that its preprocessor did not make."""

import numpy as np

from plat_core.data.resemblance import Profile, compare
from plat_core.errors import InputError

# In the training samples' deviations. One odd sample of the same platform stays well under it.
_ANOTHER_SCALE = 8


def check_scale(profile: Profile, values: np.ndarray) -> None:
    """Refuse samples (samples, genes) that are mostly far from all training samples."""
    filled = np.where(np.isnan(values), profile.centroids.mean(axis=0), values)
    if np.median(compare(profile, filled).remoteness) > _ANOTHER_SCALE:
        raise InputError(
            "These values are not on the scale that the model was trained on. It takes what "
            "run.preprocessor.transform makes of raw values in the order of run.genes. Or use "
            "predict(run, measurements), which does that, and also handles other platforms."
        )
