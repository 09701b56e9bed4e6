"""Read a YAML file into a pydantic model, and report every problem with its line."""

import difflib
import typing
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from hixdr.errors import HixdrError

MAX_BYTES = 4 << 20
# In place of pydantic's words, which are Python's.
_PLAINER = {
    "model_type": "expected keys with values, or {} for none",
    "tuple_type": 'expected a list. Begin each entry with "- "',
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Model = TypeVar("Model", bound=Strict)


class _Loader(yaml.CBaseLoader):
    """Leaves scalars as text for the model to convert, so that YAML cannot turn `010` into 8 or `no` into false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = set()
        for key, _ in node.value:
            if str(key.value) in names:
                raise yaml.MarkedYAMLError(problem=f'"{key.value}" stands twice', problem_mark=key.start_mark)
            names.add(str(key.value))
        return super().construct_mapping(node, deep)


def load(path: Path, model: type[Model]) -> Model:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise HixdrError(f"{path}: larger than {MAX_BYTES >> 20} MiB, so it cannot be a settings or rule file.")
        document = yaml.load(text, _Loader) or {}  # noqa: S506 (the base loader builds no objects)
        if isinstance(document, dict):
            document = {key: value for key, value in document.items() if value != ""}
        return model.model_validate(document, context=path.parent)
    except OSError as error:
        raise HixdrError(f"{path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise HixdrError(f"{path}:{line}: not valid YAML: {error.problem}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise HixdrError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from error
    except ValidationError as error:
        root = yaml.compose(text, _Loader)
        problems = (f"{path}:{_line(root, e['loc'])}: {_problem(model, dict(e))}" for e in error.errors())
        raise HixdrError(" ".join(problems)) from error


def nearest(name: str, known: typing.Iterable[str]) -> str:
    return difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0)[0]


def _line(node: yaml.Node | None, location: tuple[int | str, ...]) -> int:
    line = 0
    for step in location:
        if isinstance(node, yaml.MappingNode):
            mark, node = next(((key, value) for key, value in node.value if key.value == step), (node, None))
            line = mark.start_mark.line
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1


def _problem(model: type[Strict], error: dict[str, Any]) -> str:
    names = [step for step in error["loc"] if isinstance(step, str)]
    if error["type"] == "extra_forbidden":
        for name in names[:-1]:
            if name in model.model_fields:
                model = _model_within(model.model_fields[name].annotation) or model
        unknown = f'unknown key "{names[-1]}".'
        if sections := _sections_with(names[-1], model):
            return f"{unknown} It belongs under {' or '.join(sections)}."
        return f'{unknown} The nearest known one is "{nearest(names[-1], model.model_fields)}".'
    message = _PLAINER.get(error["type"], error["msg"])
    return ": ".join([*names[-1:], message.removeprefix("Value error, ").rstrip(".") + "."])


def _sections_with(key: str, model: type[Strict]) -> list[str]:
    inner = {name: _model_within(field.annotation) for name, field in model.model_fields.items()}
    return [f'"{name}"' for name, section in inner.items() if section and key in section.model_fields]


def _model_within(annotation: Any) -> type[Strict] | None:
    if isinstance(annotation, type) and issubclass(annotation, Strict):
        return annotation
    return next(filter(None, map(_model_within, typing.get_args(annotation))), None)
