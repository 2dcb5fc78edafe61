"""What the tables of a config have in common. Imported only when there is a config."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import Meta, Struct

from spvguard.config.layer import Layer

_Table = TypeVar("_Table")


class TableFields(Struct, forbid_unknown_fields=True, rename="kebab", kw_only=True):
    """The base of the keys of one kind of table, as the user writes them."""


def about(description: str) -> Meta:
    """For `Annotated`. Editors show it through the JSON schema."""
    return Meta(description=description)


def numbered_label(key: str, number: int) -> str:
    return f"[[{key}]] number {number}"


def named_label(key: str, name: str) -> str:
    return f'[{key}."{name}"]'


def numbered(key: str, tables: Sequence[_Table], top: Layer) -> Iterator[tuple[_Table, Layer, str]]:
    """Each table with an empty layer of its own, and the label to put in front of its errors."""
    for number, table in enumerate(tables, 1):
        label = numbered_label(key, number)
        yield table, Layer(f"{top.origin}: {label}", top.config), label
