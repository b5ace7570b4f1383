"""Settings that a user declares: read from TOML, and checked against the class that holds them."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.inspect import (
    CollectionType,
    LiteralType,
    StructType,
    Type,
    UnionType,
    type_info,
)

from .errors import InputError

Declared = TypeVar("Declared", bound=msgspec.Struct)


def read_toml(path: Path) -> dict[str, Any]:
    """Errors do not name the file, so that the caller can name it once for these and its own."""
    try:
        text = path.read_text("utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError("nested far too deeply") from None
    except tomllib.TOMLDecodeError as error:
        hint = "; write a Windows path with / or in 'single quotes'" if "\\" in text else ""
        raise InputError(f"{error}{hint}") from None


def declared_as(kind: type[Declared], settings: Mapping[str, Any]) -> Declared:
    """The settings as a `kind`. A misspelt key or word is told with what could stand there."""
    try:
        return msgspec.convert(settings, kind)
    except msgspec.ValidationError as error:
        misspelt = _misspellings(settings, type_info(kind), "", kind.__struct_fields__)
        raise InputError(next(misspelt, str(error).replace(" - at `$.", " in `"))) from None


def _misspellings(value: Any, kind: Type, path: str, top_keys: Collection[str]) -> Iterator[str]:
    options = kind.types if isinstance(kind, UnionType) else (kind,)
    for option in options:
        if isinstance(option, LiteralType) and isinstance(value, str):
            yield from _wrong_word(value, option.values, path)
        elif isinstance(option, CollectionType) and isinstance(value, list | tuple):
            for index, item in enumerate(value):
                yield from _misspellings(item, option.item_type, f"{path}[{index}]", top_keys)
    if not isinstance(value, Mapping):
        return
    # Where several kinds of table may stand, such as constraints, its `type` says which one it is.
    tables = {option.tag: option for option in options if isinstance(option, StructType)}
    tag = None if None in tables else str(value.get("type"))
    if tag in tables:
        yield from _in_table(value, tables[tag], path, top_keys)
    elif tables and "type" in value:
        yield from _wrong_word(value["type"], tables, f"{path}.type")


def _in_table(
    table: Mapping[str, Any], kind: StructType, path: str, top_keys: Collection[str]
) -> Iterator[str]:
    fields = {field.encode_name: field.type for field in kind.fields}
    for key, value in table.items():
        unknown = f"unknown key `{key}`" + (f" in `{path}`" if path else "")
        if key in fields:
            yield from _misspellings(value, fields[key], f"{path}.{key}".lstrip("."), top_keys)
        elif key == kind.tag_field:
            continue
        elif key in top_keys:
            yield f"{unknown}; move it above the first [table]"
        elif nearest := get_close_matches(str(key).lower(), fields, 1):
            yield f"{unknown}; did you mean `{nearest[0]}`?"
        else:
            yield f"{unknown}; the keys are: {', '.join(sorted(fields))}"


def _wrong_word(word: object, allowed: Collection[object], path: str) -> Iterator[str]:
    if word not in list(allowed):
        yield f"`{path}` cannot be {word!r}; write one of: {', '.join(sorted(map(str, allowed)))}"
