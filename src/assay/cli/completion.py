"""`assay schema` and `assay completion`: what editors and shells need."""

from argparse import Namespace


def schema(given: Namespace) -> None:
    from assay.commands.schema import as_json

    print(as_json(), end="")


def completion(given: Namespace) -> None:
    import shtab

    from assay.cli.arguments import parser

    experiments = shtab.cmd("assay list --names")
    completers = {
        "experiment": experiments,
        "name": shtab.cmd("assay steps --names"),
        **dict.fromkeys(["runs", "run", "out"], shtab.DIRECTORY),
        **dict.fromkeys(["data", "output", "plugin"], shtab.FILE),
    }
    print(shtab.complete(parser(completers), given.shell))
