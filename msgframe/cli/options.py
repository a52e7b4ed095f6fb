"""Options that many subcommands share, declared once as dataclasses."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any

import typer

from msgframe.cli import end_quietly

By = Annotated[
    list[str] | None,
    typer.Option(
        "--by", metavar="KEY", help="Group by a column, a period (day, week, month) or an envelope field."
    ),
]


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each dataclass parameter as its fields, and call its `finish` after the command."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    shown = [
        one
        for name, parameter in own.items()
        for one in (members[name].values() if name in groups else [parameter])
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        built = {
            name: group(**{field: given.pop(field) for field in members[name]})
            for name, group in groups.items()
        }
        try:
            command(**built, **given)
        except BrokenPipeError:
            end_quietly()
        except SystemExit as stop:
            # Rich turns a closed pipe into status 1.
            if isinstance(stop.__context__, BrokenPipeError):
                end_quietly()
            raise
        for group in built.values():
            if hasattr(group, "finish"):
                group.finish()

    run.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in shown])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in shown}
    return run
