"""The ``plat`` command."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from plat_core import __version__, commands
from plat_core.collector import collect_rarely
from plat_core.errors import explain_failure


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plat",
        description="Train and explain classifiers on gene expression. With no command, open the dashboard.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        if found.name.startswith("_"):
            continue
        command = import_module(f"{commands.__name__}.{found.name}")
        # A trailing underscore keeps a module's name clear of Python's keywords.
        subparser = subparsers.add_parser(
            found.name.rstrip("_"), help=command.__doc__, description=command.__doc__
        )
        command.add_arguments(subparser)
        subparser.set_defaults(handler=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        collect_rarely()
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "app")
    arguments = build_parser().parse_args(words)
    try:
        arguments.handler(arguments)
    except BrokenPipeError:
        # Whatever read the output, such as `head`, has had enough.
        return 141
    except Exception as error:
        if (reason := explain_failure(error)) is None:
            raise
        print(f"plat: {reason}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
