"""Commands that take further options from a task: `bench prepare` and `bench generate`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, Field, fields
from inspect import Parameter, Signature
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from nlgbench.api.errors import BenchError
from nlgbench.api.options import flag_of, is_secret


def run_with_options(
    command: Callable[..., None], kinds: Iterable[type], words: Sequence[str], name: str, about: str | None = None
) -> None:
    """Parse `words`, and call `command`. Its `**options` are the given fields of the dataclasses `kinds`."""
    own = {p.name: p for p in Signature.from_callable(command).parameters.values() if p.kind is not p.VAR_KEYWORD}
    added = {}
    for kind in kinds:
        hints = get_type_hints(kind)
        for field in fields(kind):
            if field.name in own:
                raise BenchError(
                    f'{name} has its own option "{field.name}", so a task cannot have one. '
                    f"Rename that field of {kind.__qualname__} in {kind.__module__}."
                )
            added[field.name] = _parameter(field, hints[field.name])

    def parsed(**values: Any) -> None:
        command(**{key: value for key, value in values.items() if value not in (None, []) or key in own})

    positional = [p for p in own.values() if p.default is p.empty]
    named = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in own.values() if p.default is not p.empty]
    parameters = [*positional, *added.values(), *named]
    vars(parsed)["__signature__"] = Signature(parameters)
    parsed.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(help=about or command.__doc__)(parsed)
    app(list(words), prog_name=name)


def _parameter(field: Field[Any], hint: Any) -> Parameter:
    """A field as typer reads it. None stands for an option that was not given, so the dataclass's default applies."""
    flag = flag_of(field)
    shows_default = field.default not in (MISSING, None, "", ()) and not is_secret(field)
    option = typer.Option(
        f"{flag}/--no-{flag[2:]}" if hint is bool else flag,
        help=field.metadata.get("help"),
        show_default=shows_default and str(field.default),
    )
    if get_origin(hint) is tuple:  # a repeatable flag
        hint = GenericAlias(list, get_args(hint)[:1])
    annotation = Annotated[hint | None, option]
    return Parameter(field.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
