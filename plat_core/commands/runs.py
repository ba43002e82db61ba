"""List the saved runs."""

from argparse import ArgumentParser, Namespace

from plat_core.commands._terminal import show_notices


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(arguments: Namespace) -> None:
    from plat_core.runs.catalogue import list_runs

    runs, damaged = list_runs()
    show_notices(damaged.values())
    print("\n".join(f"{each.id}  {each.name}" for each in runs) or "There is no run yet.")
