"""scikit-learn classifiers, and the registry that lists them."""
