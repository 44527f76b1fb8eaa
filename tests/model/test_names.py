from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelscope.model.names import (
    SHORT_NAME_LENGTH,
    canonical_name,
    function_name,
    kernel_key,
    mangled_function,
    short_names,
)


@pytest.mark.parametrize(
    ("kernel", "function"),
    [
        ("saxpy(float, float *)", "saxpy"),
        ("void demo::shift<float, (int)3>(T1 *)", "shift"),
        ("void (anonymous namespace)::fill<a::b<int> >(void (*)(int))", "fill"),
        ("std::enable_if<!T7, void>::type internal::kernel<int>(T1)", "kernel"),
        ("triton_poi_fused_0", "triton_poi_fused_0"),
    ],
)
def test_function_name(kernel, function):
    assert function_name(kernel) == function


def test_the_tools_spellings_share_a_canonical_name():
    assert canonical_name("void cutlass::Kernel2<g, (bool)0>(T1::Params)") == canonical_name(
        "void Kernel2<g, 0>(Params)"
    )


def test_long_names_keep_what_differs():
    padding = "pad_" * 20
    names = short_names([f"gemm_{padding}tile64x64_{padding}", f"gemm_{padding}tile128x8_{padding}"])
    assert ["tile64x64" in name for name in names.values()] == [True, False]
    names = short_names([f"void each<4, {padding}, {functor}<float>>(int)" for functor in ("AddOp", "MulOp")])
    assert list(names.values()) == ["each<AddOp>", "each<MulOp>"]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([*"<>(), #2", "k", "x::", "long_" * 9]), max_size=9).map("".join), unique=True)
)
def test_short_names_are_short_and_distinct(kernels):
    names = list(short_names(kernels).values())
    assert len(set(names)) == len(kernels)
    assert all(len(name) <= SHORT_NAME_LENGTH + 4 for name in names)


def test_a_mangled_name_gives_the_function_that_the_report_stores(sample):
    launches = sample("nvtx_awkward").launches
    assert launches["mangled"].map(mangled_function).tolist() == launches["function"].tolist()
    assert mangled_function("_Z4move8Particle") == "move"
    assert mangled_function("saxpy(float)") == ""


def test_keys_tell_apart_kernels_that_differ_only_in_namespace_or_arguments():
    kernels = [
        "a::fill(int *)",
        "b::fill(int *)",
        "a::fill(float *)",
        "void a::fill<1>(int *)",
        "void a::fill<2>(int *)",
    ]
    keys = list(map(kernel_key, kernels))
    assert len(set(keys)) == len(kernels)
    assert all(key.startswith("fill~") for key in keys)


def test_a_key_never_changes_since_links_hold_it():
    # The name's BLAKE2s digest of five bytes.
    assert kernel_key("saxpy(float *)") == "saxpy~ac3c6be636"


@given(st.text())
def test_a_key_needs_no_escaping_in_a_link(kernel):
    assert quote(kernel_key(kernel)) == kernel_key(kernel)
