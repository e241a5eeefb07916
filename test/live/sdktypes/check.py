"""Checks request bodies against the parameter types of the vendors' Python SDKs, which are generated from their APIs.

    check.py messages|responses|chat FILE...

It prints each fault, and exits 1 if there is any. A key that the type does not have is a fault.
"""

import collections.abc
import functools
import json
import sys
import types
import typing
from pathlib import Path
from typing import Any

import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

REQUESTS: dict[str, Any] = {
    "messages": MessageCreateParamsStreaming,
    "responses": ResponseCreateParamsStreaming,
    "chat": CompletionCreateParamsStreaming,
}
WRAPPERS = (typing.Required, typing.NotRequired, typing.Annotated)


@functools.cache
def fields_of(shape: Any) -> dict[str, Any]:
    return typing.get_type_hints(shape, include_extras=True)


def is_required(field: Any) -> bool:
    if typing.get_origin(field) is typing.Annotated:
        return is_required(typing.get_args(field)[0])
    return typing.get_origin(field) is typing.Required


def object_faults(value: dict[str, Any], shape: Any, path: str) -> list[str]:
    fields = fields_of(shape)
    found = [f"{path}: {shape.__name__} needs {key}" for key in fields if is_required(fields[key]) and key not in value]
    takes_any_key = getattr(shape, "__extra_items__", typing_extensions.NoExtraItems) is object
    for key, item in value.items():
        if key in fields:
            found += faults(item, fields[key], f"{path}.{key}")
        elif not takes_any_key:
            found.append(f"{path}: {shape.__name__} has no {key}")
    return found


def faults(value: Any, shape: Any, path: str) -> list[str]:
    origin = typing.get_origin(shape)
    arguments = typing.get_args(shape)
    mismatch = [f"{path}: {json.dumps(value)[:80]} is no {str(shape)[:80]}"]

    if isinstance(shape, typing.TypeAliasType | typing_extensions.TypeAliasType):
        return faults(value, shape.__value__, path)
    if origin in WRAPPERS:
        return faults(value, arguments[0], path)
    if origin in (typing.Union, types.UnionType):
        each = [faults(value, member, path) for member in arguments]
        # The nearest miss is the one that got deepest.
        return min(each, key=lambda found: (bool(found), -min((f.index(":") for f in found), default=0), len(found)))
    if origin is typing.Literal:
        return [] if value in arguments else mismatch
    if typing_extensions.is_typeddict(shape):
        return object_faults(value, shape, path) if isinstance(value, dict) else mismatch
    if origin is dict:
        if not isinstance(value, dict):
            return mismatch
        return [fault for key, item in value.items() for fault in faults(item, arguments[1], f"{path}.{key}")]
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        if not isinstance(value, list):
            return mismatch
        return [fault for i, item in enumerate(value) for fault in faults(item, arguments[0], f"{path}[{i}]")]
    if shape is float:
        return [] if type(value) in (int, float) else mismatch
    return [] if shape is object or type(value) is shape else mismatch


def main() -> int:
    protocol, *files = sys.argv[1:]
    found = []
    for file in map(Path, files):
        found += faults(json.loads(file.read_bytes()), REQUESTS[protocol], file.stem)
    print("\n".join(found))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
