import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gpu_runner import parity
from gpu_runner.protocol import Parity, Tolerance

NAN, INF = float("nan"), float("inf")


@pytest.fixture
def compare(tmp_path):
    def save_and_compare(actual, expected, name="out", **options):
        np.save(tmp_path / "a.npy", actual)
        np.save(tmp_path / "e.npy", expected)
        return parity.compare_files(name, tmp_path / "a.npy", tmp_path / "e.npy", Parity(**options))

    return save_and_compare


def bf16_bits(*values):
    return (np.float32(values).view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.parametrize(
    ("dtype", "near", "far"), [("f8", 100.000005, 100.0001), ("f4", 100.0001, 100.001), ("f2", 100.0625, 100.25)]
)
def test_the_tolerance_follows_the_dtype(compare, dtype, near, far):
    assert compare(np.array([near], dtype), [100.0]).matches
    assert not compare(np.array([far], dtype), [100.0]).matches


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (lambda value: bf16_bits(value).view("V2"), {}),
        (bf16_bits, {"name": "out.bf16"}),
        (lambda value: bf16_bits(value).view("i2"), {"dtype": "bf16"}),
        (lambda value: np.float32([value]), {"dtype": "bf16"}),
    ],
)
def test_bf16_however_it_was_saved(compare, stored, options):
    assert compare(stored(101), np.float32([100]), **options).matches
    assert compare(stored(102), np.float32([100]), **options).worst.actual == "102.0"


def test_a_route_s_tolerance_replaces_the_dtype_s(compare):
    assert compare(np.float32([1.01]), np.float32([1]), tolerance=Tolerance(atol=0.02)).matches
    assert not compare(np.float16([100.0625]), np.float16([100]), tolerance=Tolerance()).matches


def test_integers_are_exact_beyond_a_double(compare):
    assert not compare(np.int64([2**60 + 1]), np.int64([2**60])).matches
    assert not compare(np.uint8([0]), np.uint8([255])).matches
    assert compare([True, False], [True, False]).matches


def test_the_worst_element_is_found_across_chunks_and_memory_orders(compare, monkeypatch):
    monkeypatch.setattr(parity, "CHUNK_ELEMENTS", 5)
    expected = np.arange(12, dtype="f4").reshape(3, 4)
    actual = expected.copy()
    actual[0, 1] += 0.5
    actual[2, 1] += 3
    found = compare(np.asfortranarray(actual), expected.astype(">f4"))
    assert (found.mismatched, found.elements, found.max_abs_error) == (2, 12, 3)
    assert found.message.endswith("the worst is [2, 1]: 12.0, expected 9.0")


def test_nan_and_inf_must_be_in_the_same_places(compare):
    assert compare([NAN, INF, -INF, 1], [NAN, INF, -INF, 1]).matches
    for actual, expected in [(NAN, 1), (1, NAN), (INF, -INF), (1e300, INF), (NAN, INF)]:
        found = compare([1e6, actual], [1.0, expected])
        assert found.worst.index == (1,)
        assert "1 of them NaN or Inf" in found.message
        assert found.model_validate_json(found.model_dump_json()) == found


def test_shapes_do_not_broadcast(compare):
    found = compare(np.ones((1, 4)), np.ones(4))
    assert found.mismatched
    assert found.message == "the shape is (1, 4), and (4,) was expected"


def test_scalars_and_complex_numbers(compare):
    assert compare(np.float32(2), np.float32(1)).worst.index == ()
    assert not compare(np.complex64([1 + 1j]), np.complex64([1 - 1j])).matches


@pytest.mark.parametrize("values", [np.zeros((0, 3)), np.full(3, NAN)])
def test_comparing_nothing_is_neither_a_match_nor_a_mismatch(compare, values):
    found = compare(values, values)
    assert (found.matches, found.mismatched) == (False, 0)


def test_fp8_bytes_are_never_compared_between_arches(compare):
    assert compare(np.uint8([7]), np.uint8([7]), name="q.fp8").matches
    assert not compare(np.uint8([7]), np.uint8([7]), name="q.fp8", against="arch").matches


def test_a_pickle_is_not_loaded_and_text_is_not_numbers(compare):
    assert "not a readable" in compare(np.array([{}], dtype=object), [1]).message
    assert "plain numbers" in compare(["a"], ["a"]).message
    assert "plain numbers" in compare(np.longdouble([1]), [2]).message


@pytest.mark.parametrize("header", ["{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000,)}", "{((("])
def test_a_lying_header_is_a_mismatch(tmp_path, header):
    file = tmp_path / "a.npy"
    file.write_bytes(b"\x93NUMPY\x01\x00v\x00" + header.ljust(117).encode() + b"\n")
    assert parity.compare_files("a", file, file, Parity()).mismatched


@given(actual=arrays("f4", 6), noise=arrays("f4", 6, elements=st.sampled_from([0, 2**-20, 2**-10, NAN])))
def test_it_agrees_with_numpy(tmp_path_factory, actual, noise):
    with np.errstate(all="ignore"):
        expected = actual * (1 + noise)
        close = np.isclose(actual.astype("f8"), expected.astype("f8"), rtol=1.3e-6, atol=1e-5, equal_nan=True)
    folder = tmp_path_factory.mktemp("pair")
    np.save(folder / "a.npy", actual)
    np.save(folder / "e.npy", expected)
    assert parity.compare_files("x", folder / "a.npy", folder / "e.npy", Parity()).mismatched == (~close).sum()
