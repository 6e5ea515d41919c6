"""Pack typed values as msgpack, and unpack them. No other module knows the encoding.

The msgpack library turns bytes into plain lists and maps, within size limits. msgspec turns those
into typed values, and validates them.
"""

import threading
from typing import Any, TypeVar

import msgpack
import msgspec

T = TypeVar("T")

_AS_THEY_ARE = (bytes,)  # msgspec would otherwise write bytes as base64
_MOST_EXTENSION_BYTES = 1024  # none is used, but an unknown field may hold a timestamp


class _Packers(threading.local):
    """A Packer for each thread. Making one costs more than packing a message."""

    def __init__(self) -> None:
        self.pack = msgpack.Packer().pack


_packers = _Packers()


def pack(value: object) -> bytes:
    """Encode a value, which may hold msgspec structs."""
    data: bytes = _packers.pack(msgspec.to_builtins(value, builtin_types=_AS_THEY_ARE))
    return data


def unpack_plain(data: bytes, most_bytes: int, most_items: int) -> Any:
    """Decode into lists and maps. Raises ValueError if the data is malformed or past a limit.

    `most_items` is for each list and map. The library reserves room for as many items as a header
    claims, so a few bytes could otherwise claim gigabytes.
    """
    if len(data) > most_bytes:
        raise ValueError(f"it has {len(data):,} bytes, and the limit is {most_bytes:,}")
    return msgpack.unpackb(
        data,
        max_str_len=most_bytes,
        max_bin_len=most_bytes,
        max_array_len=most_items,
        max_map_len=most_items,
        max_ext_len=_MOST_EXTENSION_BYTES,
    )


def typed(plain: Any, shape: type[T]) -> T:
    """Validate unpacked data as a typed value. Raises ValueError, which names the bad field."""
    return msgspec.convert(plain, shape, builtin_types=_AS_THEY_ARE)


def unpack(data: bytes, shape: type[T]) -> T:
    """Decode and validate what Uptake itself stored. Its own length is its only limit."""
    return typed(unpack_plain(data, len(data), len(data)), shape)
