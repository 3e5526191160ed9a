"""The CPU library's scans, on NumPy arrays.

The library takes contiguous arrays of native items. Any array that is contiguous in some order of
its axes is scanned where it lies. Any other is copied into the result, and scanned there.
"""

from __future__ import annotations

import math
import operator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from scanbench import _cpu

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    Array = NDArray[Any]
    DType = np.dtype[Any]

_TYPES = _cpu.types()
_OPERATORS = _cpu.operators()
_NARROW_OPERATORS = "sum", "min", "max"
_LOGICAL_OPERATORS = {"sum": "max", "product": "min"}
_FEW_ITEMS = 16384

_numpys_cumsum: Callable[..., Array] = np.cumsum


class _Form(NamedTuple):
    """A scan, less its items and its result."""

    op: str = "sum"
    exclusive: bool = False
    reverse: bool = False
    threads: int = 0
    init: Array | None = None
    total: Array | None = None
    offsets: Array | None = None
    factors: Array | None = None
    keys: Array | None = None


@lru_cache(maxsize=256)
def _types(items: DType, result: DType, op: str) -> tuple[int, int]:
    """The library's names for both types. The first is 0 if the items must be cast."""
    if result.name not in _TYPES:
        return 0, 0
    out_type = _TYPES[result.name][0]
    in_type, _, wider = _TYPES.get(items.name, (0, "", 0))
    widens = wider & out_type and op in _NARROW_OPERATORS
    return in_type if items.isnative and (in_type == out_type or widens) else 0, out_type


def _is_plain(a: Array) -> bool:
    flags = a.flags
    return flags.c_contiguous and flags.aligned


@lru_cache(maxsize=256)
def _rows(shape: tuple[int, ...], axis: int) -> tuple[int, int]:
    """The length and the stride of the rows, or zeros if there is only one."""
    length = shape[axis]
    return (0, 0) if math.prod(shape) in (0, length) else (length, math.prod(shape[axis + 1 :]))


def _scan_into(a: Array, result: Array, axis: int, form: _Form) -> None:
    """For a plain result, which lies apart from the form's arrays."""
    if a.dtype.kind == "b" and result.dtype.itemsize > 1:
        a = a.astype(np.uint8)  # A view would not do, as a true byte may be other than 1.
    in_type, out_type = _types(a.dtype, result.dtype, form.op)
    if not np.may_share_memory(a, result):
        readable = in_type and _is_plain(a)
    else:
        readable = a.__array_interface__ == result.__array_interface__
        a = a if readable else a.copy()  # copyto mistakes some overlaps.
    if not readable:
        np.copyto(result, a, casting="unsafe")
        a, in_type = result, out_type
    factors = None if form.factors is None else np.require(form.factors, result.dtype, ["C", "A"])
    length, stride = _rows(a.shape[:-1] if form.op == "affine" else a.shape, axis)
    op = _OPERATORS[form.op]
    _cpu.scan(a, result, in_type, out_type, length, stride, op, *form[1:7], factors, form.keys)


def _sum_complex_into(a: Array, result: Array, axis: int, form: _Form) -> None:
    """A complex sum is two real sums."""
    part = result.real.dtype
    if not any(isinstance(x, np.ndarray) for x in form):
        pairs = np.require(a, result.dtype, ["C", "A"]).view(part).reshape(*result.shape, 2)
        _scan_into(pairs, result.view(part).reshape(pairs.shape), axis, form)
        return
    # Side by side they would be two columns, which take no keys and have one `init` between them.
    items = a.astype(result.dtype, copy=np.may_share_memory(a, result))
    sums = np.empty(result.shape, part)
    for half in np.real, np.imag:
        init, total = (None if x is None else half(x) for x in (form.init, form.total))
        _scan_into(half(items), sums, axis, form._replace(init=init, total=total))
        half(result)[...] = sums


def _memory_order(a: Array, form: _Form) -> list[int]:
    """The axes, from the longest stride to the shortest. Affine pairs must stay together."""
    if a.flags.c_contiguous or form.op == "affine":
        return list(range(a.ndim))
    return sorted(range(a.ndim), key=lambda axis: -abs(a.strides[axis]))


def _can_write_to(out: Array, dtype: DType, form: _Form) -> bool:
    others = (x for x in form if isinstance(x, np.ndarray))
    return (
        out.dtype == dtype
        and _is_plain(out.transpose(_memory_order(out, form)))
        and not any(np.may_share_memory(out, other) for other in others)
    )


def _scan(a: Array, axis: int, dtype: DType, out: Array | None, form: _Form) -> Array:
    """Scans in `dtype`, which the library has or which is complex."""
    if out is not None and _can_write_to(out, dtype, form):
        result = out
    else:
        result = np.empty_like(a, dtype, order="C" if form.op == "affine" else "K")
    order = _memory_order(result, form)
    items, target = a.transpose(order), np.asarray(result).transpose(order)
    if form.factors is not None:
        form = form._replace(factors=form.factors.transpose(order))
    scan_into = _sum_complex_into if dtype.kind == "c" else _scan_into
    scan_into(items, target, order.index(axis), form)
    if out is None or result is out:
        return result
    np.copyto(out, result, casting="unsafe")
    return out


def _is_number(dtype: DType) -> bool:
    return dtype.kind in "biufc" or dtype.name in _TYPES


def _promoted(items: DType, out: DType) -> DType | None:
    """The type that NumPy accumulates in when it is given only `out`, if there is one."""
    try:
        return np.result_type(items, out)
    except TypeError:
        return None


@lru_cache(maxsize=256)
def _plan_sum(items: DType, asked: DType | None, out: DType | None) -> tuple[DType, int, int]:
    """The type that NumPy sums in, and the library's names as `_types` gives them."""
    if not all(x is None or _is_number(x) for x in (items, asked, out)):
        return items, 0, 0
    if asked is None and out is not None:
        asked = _promoted(items, out)
        if asked is None:
            return items, 0, 0
    dtype = np.cumsum(np.empty(0, items), dtype=asked).dtype
    if dtype.kind == "c" and dtype.itemsize <= 16:
        return dtype, 0, _TYPES[f"float{4 * dtype.itemsize}"][0]
    return (dtype, *_types(items, dtype, "sum"))


def _has_own_rules(a: object) -> bool:
    """As a masked array, a matrix, a data frame or a quantity with a unit has."""
    hooks = "cumsum", "__array_function__", "__array_wrap__"
    return type(a) not in (np.ndarray, np.memmap, list) and any(hasattr(a, x) for x in hooks)


def _fits(out: object, shape: tuple[int, ...]) -> bool:
    return (
        isinstance(out, np.ndarray)
        and not _has_own_rules(out)
        and out.shape == shape
        and out.flags.writeable
    )


def _along(a: Array, axis: SupportsIndex | None) -> tuple[Array, int]:
    """The array as NumPy scans it, and its axis counted from the first."""
    if axis is None or a.ndim == 0:
        a = a.reshape(-1)
    if isinstance(axis, bool):
        raise TypeError("an integer is required for the axis")
    index = 0 if axis is None else operator.index(axis)
    if not -a.ndim <= index < a.ndim:
        raise np.exceptions.AxisError(index, a.ndim)
    return a, index % a.ndim


def cumsum(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """`numpy.cumsum`, on vectors and threads, with the GIL released.

    Integer results are NumPy's. Floats are added in another order, and float16 in float32, so they
    round differently; a sum of non-negative items never steps down. What the library lacks, such as
    objects, times and masked arrays, is passed to NumPy.
    """
    if type(a) is not np.ndarray and _has_own_rules(a):
        return _numpys_cumsum(a, axis, dtype, out)
    items = np.asarray(a)
    summed, in_type, out_type = _plan_sum(
        items.dtype,
        None if dtype is None else np.dtype(dtype),
        out.dtype if isinstance(out, np.ndarray) else None,
    )
    if not out_type:
        return _numpys_cumsum(a, axis, dtype, out)
    index = 0
    if axis is not None or items.ndim != 1:
        items, index = _along(items, axis)

    # For a small array the steps of `_scan` would be most of the time, and a copy costs little.
    if items.ndim > 1 and not items.flags.c_contiguous:
        if out is None and items.flags.f_contiguous:
            result = np.empty(items.shape, summed, "F")
            cumsum(items.T, -1 - index, summed, result.T)
            return result
    elif items.size < _FEW_ITEMS and summed.kind != "c":
        if not in_type or not _is_plain(items):
            items, in_type = items.astype(summed, "C"), out_type
        length, stride = (0, 0) if items.ndim == 1 else _rows(items.shape, index)
        result = np.empty(items.shape, summed) if out is None else out
        if out is None or (
            type(out) is np.ndarray and out.dtype == summed and out.shape == items.shape
        ):
            try:
                _cpu.scan(items, result, in_type, out_type, length, stride)
                return result
            except ValueError:
                pass  # `out` has strides, is read-only, or overlaps the items.
    if isinstance(out, np.ndarray) and not out.flags.writeable:
        raise ValueError("output array is read-only")  # Some releases of NumPy would write to it.
    if out is not None and not _fits(out, items.shape):
        return _numpys_cumsum(a, axis, dtype, out)
    return _scan(items, index, summed, out, _Form())


def _default_dtype(
    op: str, items: DType, factors: ArrayLike | None, out: Array | None, total: bool
) -> DType:
    if isinstance(factors, (int, float)):
        # A plain number takes the items' type, but a negative one must keep its sign.
        signed = np.result_type(items, np.int8) if items.kind == "u" and factors < 0 else items
        items = np.result_type(signed, factors)
    elif factors is not None:
        items = np.result_type(items, np.asarray(factors))
    promoted = None if out is None else _promoted(items, out.dtype)
    if promoted is not None and promoted.name not in _TYPES and items.kind != "c":
        promoted = _promoted(items, np.dtype(np.float64)) if promoted.kind in "fc" else None
    if promoted is not None:
        items = promoted
    if op == "logsumexp" and items.kind in "biu":
        return np.dtype(np.float64)
    if op in ("min", "max") or (promoted is not None and not total):
        return items.newbyteorder("=")
    return _plan_sum(items, None, None)[0]


def _working_dtype(op: str, dtype: DType) -> DType:
    """The type that the library scans in, to give results of `dtype`."""
    if dtype.kind == "b" and op in ("min", "max"):
        return np.dtype(np.uint8)
    if dtype.kind == "c" and dtype.itemsize <= 16 and op == "sum":
        return dtype
    if dtype.name not in _TYPES or (op == "logsumexp" and dtype.kind in "iu"):
        raise TypeError(f"there is no {op} scan in {dtype.name}; name another type with dtype=")
    return dtype if op in _NARROW_OPERATORS else np.dtype(_TYPES[dtype.name][1])


def _read_init(init: ArrayLike, dtype: DType, shape: tuple[int, ...]) -> Array:
    given = np.asarray(init)
    unfit = given.dtype.kind in "OSU" or (given.dtype.kind == "c" and dtype.kind != "c")
    if given.shape != shape or unfit:
        raise ValueError(f"init must be {'a pair' if shape else 'one number'}, not {init!r}")
    with np.errstate(invalid="ignore"):
        item = given.astype(dtype)
    if dtype.kind in "biu" and item.tolist() != given.tolist():
        raise ValueError(f"init is {init!r}, which {dtype.name} does not hold")
    return item


def _read_offsets(offsets: ArrayLike, count: int) -> Array:
    given = np.asarray(offsets)
    if given.ndim != 1 or given.size == 0 or given.dtype.kind not in "iu":
        raise ValueError("offsets must be a list of integers")
    if given[0] != 0 or given[-1] != count or (given[1:] < given[:-1]).any():
        raise ValueError(f"offsets must run from 0 to {count}, and never decrease")
    return np.require(given, np.uint64, ["C", "A"])


def _read_keys(keys: ArrayLike, shape: tuple[int, ...]) -> Array:
    given, count = np.asarray(keys), math.prod(shape)
    if given.size != count:
        raise ValueError(f"there are {given.size} keys for {count} items")
    own, theirs = ([length for length in x if length != 1] for x in (given.shape, shape))
    if len(own) > 1 and len(theirs) > 1 and own != theirs:
        raise ValueError(f"the keys have the shape {given.shape}, but the items have {shape}")
    given = given.reshape(-1)
    if given.dtype.kind in "iu" and given.itemsize >= 4:
        return np.require(given, given.dtype.newbyteorder("="), ["C", "A"])
    # Neighbouring runs need only differ.
    runs = np.zeros(count, np.uint32)
    cumsum(given[1:] != given[:-1], out=runs[1:])
    return runs


def _fit_identity(result: Array, op: str, out: Array) -> None:
    """An exclusive min or max starts at an extreme, which `out` may be too narrow for."""
    limits = np.iinfo(out.dtype)
    with np.errstate(over="ignore"):
        beyond = result >= limits.max if op == "min" else result <= limits.min
    np.copyto(out, result, casting="unsafe", where=~beyond)
    out[beyond] = limits.max if op == "min" else limits.min


def scan(
    a: ArrayLike,
    op: str = "sum",
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    init: ArrayLike | None = None,
    factors: ArrayLike | None = None,
    keys: ArrayLike | None = None,
    offsets: ArrayLike | None = None,
    total: bool = False,
    threads: int = 0,
) -> Any:
    """Any of the library's scans, along `axis` or over the flattened array.

    op: "sum", "product", "min", "max" or "logsumexp"; "recurrence", which is h = factors * h + a;
        or "affine", which composes the maps x -> p * x + q whose (p, q) lie along the last axis.
    dtype: what items are cast to and combined in. By default it is chosen as in `cumsum`, but
        integers do not widen for "min" and "max". The result is cast to `out`, if that is given.
    exclusive: each result leaves out its own item.
    reverse: from the last item to the first.
    init: stands before the first item of each row, run or segment.
    keys: one for each item. Each run of equal keys is scanned on its own.
    offsets: from 0 to the count. Each segment between two is scanned on its own.
    total: returns (result, the combination of `init` and all items).
    threads: the most to use; 0 means one for each core.
    """
    if op not in _OPERATORS:
        raise ValueError(f"op is {op!r}, and not one of {', '.join(_OPERATORS)}")
    if (op == "recurrence") != (factors is not None):
        raise ValueError("op='recurrence' needs factors, and no other op takes them")
    if any(np.ma.is_masked(x) for x in (a, factors, keys, init, offsets)):
        raise TypeError("scan would ignore the mask; fill the array first")
    if not 0 <= threads < 2**32:
        raise ValueError(f"threads is {threads}, and not a count")

    items = np.asarray(a)
    pair = (2,) if op == "affine" else ()
    if pair and items.shape[-1:] != pair:
        raise ValueError(f"op='affine' needs a last axis of 2, and the shape is {items.shape}")
    shape = items.shape[: items.ndim - len(pair)]
    leading, index = _along(items[..., 0] if pair else items, axis)
    spread = None
    if factors is not None:
        spread = np.broadcast_to(factors, items.shape).reshape(leading.shape)
    items = items.reshape(leading.shape + pair)
    if (keys is not None) + (offsets is not None) + total + (leading.ndim > 1) > 1:
        raise ValueError("keys, offsets, total and an axis of several do not go together")
    if out is not None and not _fits(out, items.shape):
        raise ValueError(f"out must be a plain, writeable array of shape {items.shape}")

    if dtype is None:
        dtype = _default_dtype(op, items.dtype, factors, out, total)
    wanted = np.dtype(dtype)
    if wanted.kind == "b":
        op = _LOGICAL_OPERATORS.get(op, op)
    working = _working_dtype(op, wanted.newbyteorder("="))
    if wanted.name != working.name:
        items = items.astype(wanted, copy=False)
    if init is None and wanted.kind == "b":
        init = op == "min"
    totals = np.empty(pair, working) if total else None
    form = _Form(
        op,
        exclusive,
        reverse,
        threads,
        None if init is None else _read_init(init, wanted, pair).astype(working),
        totals,
        None if offsets is None else _read_offsets(offsets, leading.size),
        spread,
        None if keys is None else _read_keys(keys, shape),
    )
    starts_at_extreme = exclusive and init is None and op in ("min", "max")
    if starts_at_extreme and out is not None and out.dtype.kind in "iu" and out.dtype != wanted:
        _fit_identity(_scan(items, index, working, None, form), op, out)
        result = out
    elif out is None or wanted == working:
        result = _scan(items, index, working, out, form)
        result = result.astype(wanted, copy=False) if out is None else result
    else:
        result = out
        np.copyto(out, _scan(items, index, working, None, form).astype(wanted), casting="unsafe")
    return result if totals is None else (result, totals.astype(wanted)[()])
