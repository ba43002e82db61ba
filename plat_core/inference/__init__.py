"""What fitted models compute, in NumPy alone, so that scoring a stored one loads no library for training."""
