"""scanbench.cumsum against numpy.cumsum, and scanbench.scan against plain loops."""

from __future__ import annotations

import doctest
import itertools
import os
import subprocess
import sys
import threading
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scanbench import cumsum, scan

Array = NDArray[Any]
INTEGERS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]


def unaligned(a: Array) -> Array:
    copy = np.empty(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    copy[...] = a
    return copy


def spaced(a: Array) -> Array:
    copy = np.zeros((*a.shape, 3), a.dtype)[..., 1]
    copy[...] = a
    return copy


# Each gives a writeable array with the same items.
LAYOUTS: list[Callable[[Array], Array]] = [
    lambda a: a.copy(),
    lambda a: a.copy("F"),
    lambda a: np.moveaxis(np.moveaxis(a, 0, -1).copy(), -1, 0) if a.ndim else a.copy(),
    lambda a: np.flip(np.flip(a).copy()) if a.ndim else a.copy(),
    lambda a: a.astype(a.dtype.newbyteorder()),
    unaligned,
    spaced,
]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.random = np.random.default_rng(20260101)

    def pick(self, choices: list[Any]) -> Any:
        return choices[self.random.integers(len(choices))]

    def integers(self, dtype: str, shape: tuple[int, ...]) -> Array:
        bits = self.random.integers(0, 2**64, shape, np.uint64)
        return np.asarray(bits & np.uint64(1) if dtype == "?" else bits).astype(dtype)

    def assert_same(self, got: Any, expected: Any, what: object = "") -> None:
        np.testing.assert_array_equal(got, expected, err_msg=str(what), strict=True)


class Cumsum(Case):
    def test_every_dtype_axis_and_layout(self) -> None:
        shapes = [(), (0,), (1,), (1000,), (3, 0, 2), (5, 7), (4, 1, 9), (31, 33, 17)]
        for dtype, shape, layout in itertools.product(INTEGERS, shapes, LAYOUTS):
            a = layout(self.integers(dtype, shape))
            before = a.copy()
            for axis in None, -1, *range(a.ndim):
                self.assert_same(cumsum(a, axis), np.cumsum(a, axis), (a.dtype, a.strides, axis))
            self.assert_same(a, before)
            if min(shape, default=0) > 1:
                self.assertEqual(cumsum(a, 0).strides, np.cumsum(a, 0).strides)
                self.assertTrue(cumsum(a, 0).flags.owndata)

    def test_every_dtype_and_out(self) -> None:
        for items, dtype, into in itertools.product(INTEGERS, *[[None, *INTEGERS]] * 2):
            if dtype is None and into and np.result_type(items, into).kind == "f":
                continue  # NumPy sums int64 into uint64 as floats, which round.
            a = self.pick(LAYOUTS)(self.integers(items, self.pick([(6, 5), (130, 3, 43)])))
            axis = self.pick([None, 0, 1, -1])
            layout = self.pick(LAYOUTS)
            shape = a.size if axis is None else a.shape
            ours, theirs = (layout(np.zeros(shape, into)) if into else None for _ in range(2))
            got = cumsum(a, axis, dtype, ours)
            self.assert_same(got, np.cumsum(a, axis, dtype, theirs), (items, dtype, into))
            self.assertTrue(into is None or got is ours)

    def test_out_may_overlap_the_items(self) -> None:
        views: list[Callable[[Array], Array]] = [
            lambda a: a[1:],
            lambda a: a[:-1],
            lambda a: a[:0:-1],
            lambda a: a.view(np.int32)[: a.size - 1],
        ]
        for count, items, out in itertools.product([100, 200_000], views, views):
            a = self.integers("i8", (count,))
            expected = np.cumsum(items(a), out=out(a).copy())
            self.assert_same(cumsum(items(a), out=out(a)), expected)

    def test_what_is_no_plain_array(self) -> None:
        odd_truths = np.array([0, 255, 2, 1] * 5000, np.uint8).view(bool)
        others: list[Any] = [
            [[1, 2], [3, 4]],
            [],
            7,
            np.int8(7),
            np.broadcast_to(np.int16(3), (200, 300)),
            odd_truths,
            odd_truths[:8],
            np.array([1, 2**70], object),
            np.array([1, 2, "NaT", 3], "m8[s]"),
            np.arange(4, dtype=np.longdouble),
        ]
        for a, axis in itertools.product(others, [None, 0]):
            self.assert_same(cumsum(a, axis), np.cumsum(a, axis), a)
        self.assertEqual(cumsum(np.ma.array([1, 2, 3], mask=[0, 1, 0])).tolist(), [1, None, 4])

        class Quantity:
            def __array_function__(self, *_: object) -> str:
                return "its own sum"

        self.assertEqual(cumsum(Quantity()), "its own sum")

    def test_floats_and_complex_numbers(self) -> None:
        kinds = ["f4", "f8", "c8", "c16"]
        for dtype, shape, layout in itertools.product(kinds, [(9, 4), (300, 100)], LAYOUTS):
            real, imaginary = self.random.integers(-9, 9, (2, *shape))
            a = layout((real + 1j * imaginary if dtype[0] == "c" else real).astype(dtype))
            for axis in None, 0, 1:
                self.assert_same(cumsum(a, axis), np.cumsum(a, axis), (dtype, axis))
        self.assert_same(cumsum([1.5, 1.5], dtype=int), np.array([1, 2]))
        self.assert_same(cumsum([1.5, 1.5], out=np.zeros(2, int)), np.array([1, 3]))
        self.assertEqual(cumsum(np.ones(5000, np.float16))[-1], 5000)
        self.assertTrue(np.signbit(cumsum([-0.0, -0.0])).all())

    def test_a_long_float_sum_never_steps_down(self) -> None:
        sums = cumsum(self.random.random(2**22, np.float32) ** 8)
        self.assertTrue((np.diff(sums) >= 0).all())

    def test_errors_are_numpys(self) -> None:
        a = np.ones((2, 3), int)
        wrong: list[dict[str, Any]] = [
            {"axis": 2},
            {"axis": 1.0},
            {"axis": True},
            {"dtype": "no such"},
            {"out": np.zeros(5)},
            {"out": [0] * 6},
        ]
        for arguments in wrong:
            with self.assertRaises((TypeError, ValueError)) as theirs:
                np.cumsum(a, **arguments)
            self.assertRaises(type(theirs.exception), cumsum, a, **arguments)
        self.assertRaisesRegex(ValueError, "read-only", cumsum, a, out=np.broadcast_to(0, 6))

    def test_threads_and_children(self) -> None:
        a = self.integers("i4", (300_000,))
        expected = np.cumsum(a)
        with ThreadPoolExecutor(4) as threads:
            results = threads.map(cumsum, [a] * 40)
            child = os.fork()
            if child == 0:
                os._exit(0 if (cumsum(a) == expected).all() else 1)
            self.assertTrue(all((result == expected).all() for result in results))
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_a_process_that_can_start_no_threads(self) -> None:
        """A stack is as large as the limit at the start says, and so none can be mapped."""
        script = "import scanbench, numpy; assert scanbench.cumsum(numpy.ones(2**17))[-1] == 2**17"
        limits = 'ulimit -s 8000000 && ulimit -v 4000000 || exit 77; exec "$0" -B -c "$1"'
        alone = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        status = subprocess.call(["sh", "-c", limits, sys.executable, script], env=alone)
        if status == 77:
            self.skipTest("SKIPPED: the stack's limit cannot be raised")
        self.assertEqual(status, 0)

    def test_the_gil_is_released(self) -> None:
        """With so long an interval, the other thread runs only if the scan lets it."""
        a = np.ones(2**20)
        go, ran = threading.Event(), threading.Event()
        other = threading.Thread(target=lambda: go.wait() and ran.set())
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        other.start()
        go.set()
        self.assertTrue(any(cumsum(a).size and ran.is_set() for _ in range(2000)))
        other.join()


class Scan(Case):
    def test_the_manuals_examples(self) -> None:
        page = Path(__file__).parents[2] / "docs" / "numpy.md"
        text = page.read_text().replace("```", "\n")
        examples = doctest.DocTestParser().get_doctest(text, {}, page.name, None, None)
        self.assertEqual(tuple(doctest.DocTestRunner().run(examples)), (0, 4))

    def test_operators_match_numpys(self) -> None:
        ufuncs = {"sum": np.add, "product": np.multiply, "min": np.minimum, "max": np.maximum}
        for op, dtype, layout in itertools.product(ufuncs, INTEGERS, LAYOUTS):
            a = layout(self.integers(dtype, (6, 5, 4)))
            axis = self.pick([0, 1, -1])
            self.assert_same(scan(a, op, axis), ufuncs[op].accumulate(a, axis), (op, dtype))
            mirrored = np.flip(ufuncs[op].accumulate(np.flip(a, axis), axis), axis)
            self.assert_same(scan(a, op, axis, reverse=True), mirrored, (op, dtype))
        x = self.random.normal(size=500)
        np.testing.assert_allclose(scan(x, "logsumexp"), np.logaddexp.accumulate(x), rtol=1e-12)
        self.assert_same(scan(np.int8([16, 16, 3]), "product", dtype="i1"), np.int8([16, 0, 0]))
        self.assert_same(scan([False, True], "min", exclusive=True), np.array([True, False]))

    def test_a_recurrence_along_each_axis(self) -> None:
        for axis, layout in itertools.product([0, 1], LAYOUTS):
            b, factors = self.random.integers(-3, 4, (2, 7, 9))
            steps = zip(np.moveaxis(factors, axis, 0), np.moveaxis(b, axis, 0))
            h = list(itertools.accumulate(steps, lambda h, step: step[0] * h + step[1], initial=5))
            got = scan(layout(b), "recurrence", axis, factors=factors, init=5)
            self.assert_same(got, np.stack(h[1:], axis))
            maps = scan(layout(np.stack([factors, b], -1)), "affine", axis)
            self.assert_same(maps[..., 0] * 5 + maps[..., 1], got)
        self.assert_same(scan([4, 1, 1], "recurrence", factors=0.5), np.array([4, 3, 2.5]))
        both = np.float32([2, 3, 4])
        self.assert_same(scan(both, "recurrence", factors=both, out=both), np.float32([2, 9, 40]))

    def test_no_run_of_factors_overflows_or_vanishes(self) -> None:
        self.assert_same(scan(np.arange(1e5), "product"), np.zeros(100_000))
        steep = np.float32([2.0**100, 1, 2.0**-80, 2.0**-80])
        self.assert_same(scan(steep, "product"), np.cumprod(steep))
        self.assertEqual(scan(steep[2:], "product", init=steep[0])[-1], 2.0**-60)
        late = np.float32([0] * 200_000 + [1])
        self.assert_same(scan(late, "recurrence", factors=1.05), late)
        maps = scan([[0, 0], [1, 0], [1e200, 0], [1e200, 1]], "affine")
        self.assertEqual(maps[-1].tolist(), [0, 1])

    def test_an_infinite_item_outlasts_small_factors(self) -> None:
        for dtype in "f4", "f8":
            items = np.ones(100_000, dtype)
            lasting = np.full_like(items, np.inf)
            self.assert_same(scan(items, "recurrence", factors=1e-9, init=np.inf), lasting)
            items[0] = np.inf
            self.assert_same(scan(items, "recurrence", factors=1e-9), lasting)
            maps = np.stack([np.full_like(items, 1e-9), items], -1)
            self.assert_same(scan(maps, "affine")[:, 1], lasting)

    def test_an_exclusive_extreme_fits_a_narrow_out(self) -> None:
        for items, into in itertools.product(["i8", "f4", "f8"], ["i1", "u2", "i4", "i8"]):
            for op, first in ("min", np.iinfo(into).max), ("max", np.iinfo(into).min):
                got = scan(np.array([5, 5, 9], items), op, out=np.zeros(3, into), exclusive=True)
                self.assertEqual(got.tolist(), [first, 5, 5])

    def test_floats_in_order_match_integers_in_every_form(self) -> None:
        shape = 2, 5, 300
        runs = np.sort(self.random.integers(0, 900, shape), None)
        forms: list[dict[str, Any]] = [{"axis": 0}, {"axis": 1}, {"axis": 2}, {"total": True}]
        forms += [{"keys": runs}, {"keys": runs.astype("i4")}, {"offsets": [0, 7, 7, runs.size]}]
        choices = itertools.product(forms, ["product", "affine", "recurrence"], *[[0, 1]] * 3)
        for form, op, exclusive, reverse, has_init in choices:
            a, b = self.random.choice([-1, 1], (2, *shape))
            a.flat[self.random.integers(a.size, size=3)] = 2
            items = {"product": a, "affine": np.stack([a, b], -1), "recurrence": b}[op]
            given = {**form, "exclusive": exclusive, "reverse": reverse}
            given["init"] = ((2, 3) if op == "affine" else 3) if has_init else None
            given["factors"] = a if op == "recurrence" else None
            floats = items.astype(self.pick(["f4", "f8"]))
            got = scan(
                floats, op, dtype=floats.dtype, out=floats if form is forms[1] else None, **given
            )
            np.testing.assert_equal(got, scan(items, op, **given), str((op, list(form))))

    def test_out_and_factors_join_in_the_type(self) -> None:
        for a, into in (np.arange(1, 26), "f8"), (np.float32([1 + 2**-20] * 2), "f8"):
            expected = np.cumprod(a, out=np.zeros(a.size, into))
            self.assert_same(scan(a, "product", out=np.zeros(a.size, into)), expected)
        self.assertEqual(scan(np.uint8([200, 200]), out=np.zeros(2, "u1"), total=True)[1], 400)
        self.assert_same(scan(np.uint8([1, 0]), "recurrence", factors=-1), np.array([1, -1]))
        self.assert_same(scan([0, 2, -2], dtype=bool), np.cumsum([0, 2, -2], dtype=bool))

    def test_complex_sums(self) -> None:
        a = np.complex64([1 + 2j, 3j, 4])
        self.assert_same(scan(a, reverse=True), np.complex64([5 + 5j, 4 + 3j, 4]))
        self.assertEqual(scan(a, keys=[7, 7, 9], init=1j).tolist(), [1 + 3j, 1 + 6j, 4 + 1j])
        self.assertEqual(scan(a, out=a, exclusive=True, total=True)[1], 5 + 5j)
        self.assertEqual(a.tolist(), [0, 1 + 2j, 1 + 5j])

    def test_keys_segments_and_totals(self) -> None:
        for keys in [7, 7, 9, 7], np.int8([0, 0, 1, 0]), ["a", "a", "b", "a"], [0.0, -0.0, 1, 2]:
            self.assertEqual(scan([1, 2, 3, 4], keys=keys).tolist(), [1, 3, 3, 4])
        self.assertEqual(scan([3, 5, 1], "max", offsets=[0, 2, 2, 3], init=4).tolist(), [4, 5, 4])
        offsets, total = scan(np.uint8([200, 100, 23]), exclusive=True, total=True)
        self.assertEqual((offsets.tolist(), total), ([0, 200, 300], 323))
        self.assertEqual(scan([], init=2, total=True)[1], 2)
        self.assertEqual(scan([], keys=[]).size + scan([], offsets=[0]).size, 0)

    def test_bad_arguments_are_named(self) -> None:
        wrong: list[tuple[str, dict[str, Any]]] = [
            ("not one of sum", {"op": "mean"}),
            ("needs factors", {"op": "recurrence"}),
            ("2 keys for 3 items", {"keys": [1, 2]}),
            ("from 0 to 3", {"offsets": [0, 2]}),
            ("never decrease", {"offsets": [0, 2, 1, 3]}),
            ("do not go together", {"keys": [1, 2, 3], "total": True}),
            ("does not hold", {"init": 0.5}),
            ("does not hold", {"init": -1, "dtype": "u8"}),
            ("last axis of 2", {"op": "affine"}),
            ("of shape", {"out": np.zeros(4)}),
            ("no logsumexp scan in int32", {"op": "logsumexp", "dtype": "i4"}),
            ("threads", {"threads": -1}),
        ]
        for message, arguments in wrong:
            with self.assertRaisesRegex((TypeError, ValueError), message):
                scan([1, 2, 3], **arguments)
        with self.assertRaisesRegex(TypeError, "mask"):
            scan(np.ma.array([1, 2], mask=[0, 1]))
        with self.assertRaisesRegex(ValueError, "keys have the shape"):
            scan(np.ones((2, 3)), keys=np.ones((3, 2)))


if __name__ == "__main__":
    unittest.main()
