"""Structure-aware mutation of JSON and TOML, so that most mutants still parse."""

import copy
import json
import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Final

import tomli

Container = dict[str, object] | list[object]

_NUMBERS: Final = (0, 1, -1, 3, 2**31, 2**32, 2**64, 10**400, 0.5, 1e308, math.inf, math.nan)
_PIECES: Final = (
    *"\0\n\x1b\\/#:*?[]{}!.-é²٣ ",
    *("..", "../", "**", "[z-a]", "{name}", "{path}", "{file}", "{stem}", "{0}", "C:", "//"),
    *("\ud800", "9" * 5000, "##[error]"),
)


def mutate_json(data: bytes, others: Sequence[bytes], random: Random) -> bytes:
    """Mutates `data`, splicing in parts of `others`. Raises ValueError if it does not parse."""
    document = _changed(json.loads(data), json.loads(random.choice(others)), random)
    return json.dumps(document).encode()


def mutate_toml(data: bytes, others: Sequence[bytes], random: Random) -> bytes:
    """Like `mutate_json`, for TOML."""
    own, other = (tomli.loads(source.decode()) for source in (data, random.choice(others)))
    document = other | own if random.random() < 0.2 else own
    _changed(document, other, random)
    return "\n".join(_toml_pairs(document)).encode(errors="replace")


def _changed(document: object, other: object, random: Random) -> object:
    for _ in range(random.choice((1, 1, 2, 4))):
        spare = [holder[key] for holder, key in _places(other)] or [0]
        if places := list(_places(document)):
            _change(*random.choice(places), spare, random)
    return document


def _places(value: object) -> Iterator[tuple[Container, str | int]]:
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def _change(holder: Container, key: str | int, spare: list[object], random: Random) -> None:
    old, choice = holder[key], random.random()
    if choice < 0.1:
        del holder[key]
    elif choice < 0.25 and isinstance(holder, list):
        holder.append(copy.deepcopy(old))
    elif choice < 0.25:
        holder[_garbled(key, random)] = holder.pop(key)
    elif choice < 0.35:
        holder[key] = random.choice((None, True, "", [], {}, [old], *_NUMBERS))
    elif choice < 0.7 and isinstance(old, str):
        holder[key] = _garbled(old, random)
    elif choice < 0.7 and type(old) in (int, float):
        holder[key] = random.choice(_NUMBERS)
    else:
        alike = [value for value in spare if type(value) is type(old)]
        holder[key] = copy.deepcopy(random.choice(alike or spare))


def _garbled(text: str, random: Random) -> str:
    start = random.choice((0, len(text), random.randint(0, len(text))))
    end = random.choice((start, start, start + 1, len(text)))
    return text[:start] + random.choice(_PIECES) + text[end:]


def _toml_pairs(table: dict[str, object]) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(_toml_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(_toml(item) for item in value if item is not None)}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
