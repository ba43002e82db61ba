"""The published experiments and free sweeps, as lists of tasks that are saved one by one."""
