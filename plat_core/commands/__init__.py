"""One module for each subcommand of ``plat``.

A module has ``add_arguments(parser)`` and ``run(arguments)``, and its docstring is the command's help.
It imports the library inside ``run``, so that ``plat --help`` answers at once.
"""
