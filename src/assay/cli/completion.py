"""`assay schema` and `assay completion`: what editors and shells need."""

from argparse import ArgumentParser, Namespace

from assay.cli import arguments


def schema(command: ArgumentParser) -> arguments.Handler:
    """Print the JSON Schema, for editors."""
    arguments.add_plugins(command)
    return _schema


def _schema(given: Namespace) -> None:
    from assay.cli.schema import as_json

    print(as_json(), end="")


def completion(command: ArgumentParser) -> arguments.Handler:
    """Print a shell's completion."""
    command.add_argument("shell", choices=["bash", "zsh", "fish"])
    return _completion


def _completion(given: Namespace) -> None:
    import shtab

    experiments = shtab.cmd("assay list --names")
    completers = {
        "experiment": experiments,
        "name": shtab.cmd("assay steps --names"),
        **dict.fromkeys(["runs", "run", "out"], shtab.DIRECTORY),
        **dict.fromkeys(["data", "output", "plugin"], shtab.FILE),
    }
    print(shtab.complete(arguments.parser(completers), given.shell))
