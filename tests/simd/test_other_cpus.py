"""Paths for CPUs that this one may not be."""

import os
import platform
import subprocess
import sys
from dataclasses import replace

import llvmlite.binding as llvm
import numpy as np
import pytest
from numba import types
from numba.core import compiler
from numba.core.registry import cpu_target

from nearwise.kernels import bounds as bound_kernels
from nearwise.kernels.tile_steps import filter_steps
from nearwise.search import Index, bounds
from nearwise.search.batches import NOTHING, Search
from nearwise.search.planner import Stage
from nearwise.search.tiles import Tile, Tile32
from nearwise.simd.cpu import AVX2, AVX512, CPU, NEON, VBMI
from tests.hard_data import check_every_path, make


def unfinished_module(function, *arguments, variant):
    """A routine's LLVM code, before Numba would turn it into this machine's instructions."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model = False, "numpy"
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = compiler.compile_extra(*contexts, function, arguments, types.none, flags, {})
    return llvm.parse_assembly(result.library.get_llvm_str())


@pytest.mark.parametrize(
    ("cpu", "triple", "features", "instruction"),
    [
        (NEON, "aarch64-unknown-linux-gnu", "+neon", "tbl"),
        (replace(NEON, bins=32), "aarch64-unknown-linux-gnu", "+neon", "tbl"),
        (VBMI, "x86_64-unknown-linux-gnu", "+avx512vbmi", "vpermb"),
        (replace(VBMI, bins=32), "x86_64-unknown-linux-gnu", "+avx512vbmi", "vpermb"),
        (AVX512, "x86_64-unknown-linux-gnu", "+avx512bw", "vpshufb"),
        (replace(AVX2, bins=32), "x86_64-unknown-linux-gnu", "+avx2", "vpshufb"),
    ],
)
def test_the_scan_compiles_for_each_cpu(cpu, triple, features, instruction, monkeypatch):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        machine = llvm.Target.from_triple(triple).create_target_machine(features=features)
    except RuntimeError:
        pytest.skip(f"this build of llvmlite cannot compile for {triple}")
    monkeypatch.setattr(bound_kernels, "routine", unfinished_module)
    module = bound_kernels.score_routine.__wrapped__(cpu, False, 2, 4, False)
    module.triple, module.data_layout = triple, str(machine.target_data)
    assert instruction in machine.emit_assembly(module)


@pytest.mark.parametrize("cpu", [VBMI, NEON], ids=lambda cpu: cpu.lookup)
def test_tiles_shaped_for_other_registers_find_the_same_rows(cpu):
    def filters(table):
        steps = filter_steps(table.terms, types.float32)
        return [Tile32(table, replace(steps, cpu=cpu))] if Tile.suits(table) else []

    check_every_path(*make("ties", np.random.default_rng(0), 333, 13, 5), "shasd", 7, None, filters)


@pytest.mark.parametrize("cpu", [VBMI, NEON], ids=lambda cpu: cpu.lookup)
def test_bounds_shaped_for_other_registers_find_the_same_rows(cpu):
    def filters(table):
        return [bounds.Bounds(table, cpu=replace(cpu, lookup="portable"))]

    rows, queries = make("gaussian", np.random.default_rng(0), 7 * 64 - 3, 7, 5)
    check_every_path(rows, queries, "shasd", 7, None, filters)


@pytest.mark.parametrize(("fine", "n_bins"), [(False, 32), (True, 64)])
def test_large_tables_are_half_filled_for_many_features_unless_fine(fine, n_bins):
    def filters(table):
        cpu = VBMI if CPU == VBMI else replace(VBMI, lookup="portable")
        made = bounds.Bounds(table, fine=fine, cpu=cpu)
        assert made.n_bins == n_bins
        return [made]

    rows, queries = make("gaussian", np.random.default_rng(0), 300, 161, 5)
    check_every_path(rows, queries, "shasd", 7, None, filters)


def test_a_lookup_that_fails_its_check_is_replaced(monkeypatch):
    monkeypatch.setattr(bounds, "lookup_works", lambda cpu: False)
    with pytest.warns(RuntimeWarning, match="disagrees with the portable"):
        assert bounds._checked.__wrapped__(CPU).lookup == "portable"


CHECK = """
from tests.hard_data import check_random_case
from nearwise.simd.cpu import CPU
import nearwise, numpy
assert sum(check_random_case(seed, ["shasd"], 700, False, (3, 61)) for seed in range(60)) == 60
for n in (1, 2, 63, 65, 130):
    assert nearwise.pdist(numpy.ones((n, 301))).sum() == 0
print(CPU.lookup)
"""


def in_a_process(code, **settings):
    command, environment = [sys.executable, "-c", code], {**os.environ, **settings}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_kernels_stay_inside_their_arrays_when_limited_to_avx2():
    """One process serves both settings, since each means compiling everything again."""
    has_avx2 = platform.machine().lower() in ("x86_64", "amd64") and CPU.register_bytes > 16
    limit = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""} if has_avx2 else {}
    result = in_a_process(CHECK, NUMBA_BOUNDSCHECK="1", **limit)
    assert result.stdout.strip() == ("avx2" if has_avx2 else CPU.lookup), result.stderr


def test_bounds_checking_sees_a_vector_that_ends_past_its_array(monkeypatch):
    from numba import njit
    from numba.core import config

    from nearwise.simd.lanes import Lanes, first_lane, load

    monkeypatch.setattr(config, "BOUNDSCHECK", 1)
    lanes = Lanes.of(types.float64, 8)
    read = njit(lambda values, at: first_lane(load(values, at, lanes)))
    assert read(np.arange(10.0), 2) == 2
    for at in (3, -1):
        with pytest.raises(IndexError):
            read(np.arange(10.0), at)


def test_filters_with_blocks_of_two_runs_part_the_rows_as_others_do():
    """One filter may take a part over from another, so the parts must be the same rows."""
    table = Index(make("gaussian", np.random.default_rng(0), 64 * 9, 7, 0)[0]).table
    search = Search(table, table.prepared[:1], 0, np.inf, NOTHING, NOTHING)
    filters = Tile(table), bounds.Bounds(table, cpu=replace(VBMI, lookup="portable"))
    for part in [(number, count) for count in (2, 3, 4, 7) for number in range(count)]:
        found = [search._attempt(Stage(filter), np.arange(1), part) for filter in filters]
        assert len({frozenset(x.indices[: x.tally[0]].tolist()) for x in found}) == 1
