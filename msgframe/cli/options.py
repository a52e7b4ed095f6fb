"""Build a subcommand's parser from its signature. A dataclass parameter is a group of shared options.

argparse does the parsing: Typer would add a tenth of a second to every run.
"""

import argparse
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

Command = Callable[..., None]


class Option:
    """How a parameter is spelled and explained. Without `flags`, it is spelled as its name."""

    def __init__(self, *flags: str, help: str, metavar: str | None = None, min: int | None = None) -> None:
        self.flags, self.help, self.metavar, self.min = flags, help, metavar, min


class Argument(Option):
    """A parameter that is given by position."""


By = Annotated[
    list[str] | None,
    Option(metavar="KEY", help="Group by a column, a period (day, week, month) or an envelope field."),
]


def run(command: Command, program: str, words: list[str]) -> None:
    """Parse the words, call the command, and then call `finish` on the groups that have one."""
    parser = argparse.ArgumentParser(
        program,
        description=inspect.getdoc(command),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    places = []
    for name, parameter in own.items():
        for one in members[name].values() if name in groups else [parameter]:
            action = _declare(parser, one)
            places += [] if action.option_strings else [str(action.metavar)]
    parser.usage = " ".join([program, *places, "[options]"])

    given = vars(parser.parse_intermixed_args(words))
    built = {
        name: group(**{field: given.pop(field) for field in members[name]}) for name, group in groups.items()
    }
    command(**built, **given)
    for group in built.values():
        if hasattr(group, "finish"):
            group.finish()


def _declare(parser: argparse.ArgumentParser, parameter: inspect.Parameter) -> argparse.Action:
    kind, option = get_args(parameter.annotation)
    if get_origin(kind) is UnionType:
        kind = next(one for one in get_args(kind) if one is not NoneType)
    is_list = get_origin(kind) is list
    settings: dict[str, Any] = {"help": option.help.replace("%", "%%")}
    if isinstance(option, Argument):
        return parser.add_argument(
            parameter.name, metavar=option.metavar, nargs="+" if is_list else None, **settings
        )

    if kind is bool:
        settings["action"] = "store_true"
    elif is_list:
        settings |= {"action": "append", "metavar": option.metavar}
    elif issubclass(kind, Enum):
        settings |= {"type": _one_of(kind), "metavar": "|".join(one.value for one in kind)}
    else:
        settings |= {"type": kind if option.min is None else _at_least(option.min), "metavar": option.metavar}
    if parameter.default is parameter.empty:
        settings["required"] = True
    elif parameter.default:
        settings |= {"default": parameter.default, "help": f"{settings['help']} [default: %(default)s]"}
    flags = option.flags or [f"--{parameter.name.replace('_', '-')}"]
    return parser.add_argument(*flags, dest=parameter.name, **settings)


def _one_of(choices: type[Enum]) -> Callable[[str], Enum]:
    def choose(word: str) -> Enum:
        try:
            return choices(word.lower())
        except ValueError:
            valid = ", ".join(one.value for one in choices)
            raise argparse.ArgumentTypeError(f"{word!r} is not one of {valid}") from None

    return choose


def _at_least(least: int) -> Callable[[str], int]:
    def count(word: str) -> int:
        if not word.isdecimal() or int(word) < least:
            raise argparse.ArgumentTypeError(f"{word!r} is not a whole number of at least {least}")
        return int(word)

    return count
