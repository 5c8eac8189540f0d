"""Reading a study file, with errors that name the key and the cure."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from attendb.errors import StudyError
from attendb.etl.study.base import suggest
from attendb.etl.study.encoding import encoding_of
from attendb.etl.study.settings import Settings

S = TypeVar("S", bound=Settings)

MAX_DEPTH = 100


def read_study(path: Path, layout: type[S]) -> S:
    data = read_keys(path)
    try:
        return layout.model_validate(data, context={"folder": path.absolute().parent})
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem, data) for problem in error.errors())
        raise StudyError("\n".join(f"{path}: {problem}" for problem in problems)) from None


def read_keys(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
    except OSError as error:
        cure = "Name a study file, or write one with `attendb init`."
        raise StudyError(f"{path}: {error.strerror}. {cure}") from None
    try:
        text = raw.decode(encoding_of(raw)).removeprefix("\ufeff")
    except UnicodeError:
        raise StudyError(f"{path} is not UTF-8 text. Name a study file, saved as UTF-8.") from None
    deep = f"{path} nests its keys or lists over {MAX_DEPTH} deep, the limit. Check that it is a study."
    if re.search(rf"(\[\s*){{{MAX_DEPTH + 1}}}|(\. *[\w\"'-]+ *){{{MAX_DEPTH}}}", text):
        raise StudyError(deep)
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except RecursionError:
        raise StudyError(deep) from None
    except tomllib.TOMLDecodeError as error:
        hint = " Put Windows paths in 'single quotes'." if "\\" in text else ""
        raise StudyError(f"{path} is not valid TOML: {error}.{hint}") from None


def _key(location: tuple[int | str, ...], data: Any) -> str:
    """The dotted key as the user typed it, without the union branches that pydantic adds."""
    parts = []
    for part in location:
        if isinstance(data, dict) and part in data:
            parts.append(f".{part}")
            data = data[part]
        elif isinstance(data, list) and isinstance(part, int):
            parts.append(f"[{part}]")
            data = data[part]
    return "".join(parts).removeprefix(".")


def _explain(problem: ErrorDetails, data: dict[str, Any]) -> str:
    context = problem.get("ctx", {})
    key = _key(problem["loc"], data)
    tag = str(context.get("discriminator", "")).strip("'")
    match problem["type"]:
        case "value_error":
            message = str(context["error"])
        case "missing":
            message = f"add the key `{problem['loc'][-1]}`"
        case "union_tag_not_found":
            message = f"add the key `{tag}`"
        case "union_tag_invalid":
            known = [choice.strip("' ") for choice in context["expected_tags"].split(",")]
            message = f"unknown {tag} `{context['tag']}`. {suggest(str(context['tag']), known)}"
        case "string_pattern_mismatch":
            meaning = Settings.model_fields[key].description if key in Settings.model_fields else None
            message = f"{problem['input']!r} is not understood. {meaning or problem['msg']}"
        case _:
            # The value is not repeated: it could be a URL with a password.
            message = problem["msg"].replace("Input should", "should")
    return f"{key}: {message}" if key else message
