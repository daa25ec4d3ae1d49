"""Named fields over flat little-endian bytes: the shape of every compiled game's state."""

import typing
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

U8: TypeAlias = Annotated[int, np.dtype("u1")]
U16: TypeAlias = Annotated[int, np.dtype("<u2")]
U32: TypeAlias = Annotated[int, np.dtype("<u4")]
U64: TypeAlias = Annotated[int, np.dtype("<u8")]
I8: TypeAlias = Annotated[int, np.dtype("i1")]
I16: TypeAlias = Annotated[int, np.dtype("<i2")]
I32: TypeAlias = Annotated[int, np.dtype("<i4")]
I64: TypeAlias = Annotated[int, np.dtype("<i8")]
Bytes: TypeAlias = NDArray[np.uint8]

# Casts for kernels. Numba keeps arithmetic on two unsigned values unsigned, so cast before a
# subtraction that may go below zero; and it makes uint64 with int64 signed, so cast constants.
if TYPE_CHECKING:

    def u64(value: Any) -> int: ...
    def u32(value: Any) -> int: ...
    def i64(value: Any) -> int: ...
else:
    u64, u32, i64 = np.uint64, np.uint32, np.int64


class Array(Protocol[T]):
    """An array of numbers or records. As a field: `Annotated[Array[U32], 6]`."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...
    def __iter__(self) -> Iterator[T]: ...
    def __len__(self) -> int: ...


def layout(record: Any) -> np.dtype[Any]:
    """The packed dtype of a class whose annotations are its fields, in order.

    The class is never instantiated. It names the fields for readers and for mypy.
    """
    if typing.get_origin(record) is not Annotated:
        fields = typing.get_type_hints(record, include_extras=True)
        return np.dtype([(name, layout(field)) for name, field in fields.items()])
    kind, detail = typing.get_args(record)
    if isinstance(detail, np.dtype):
        return detail
    (item,) = typing.get_args(kind)
    return np.dtype((layout(item), detail))
