"""The instructions that Numba is compiling for."""

import platform
from dataclasses import dataclass

from numba.core import codegen, config


@dataclass(frozen=True)
class Cpu:
    """What kernels need to know to fill the registers without spilling them."""

    lookup: str  # the instruction that looks bytes up in a table
    register_bytes: int
    registers: int
    bins: int  # entries in the table of one such lookup

    @property
    def cache_bytes(self) -> int:
        """Half of the second cache, which is usually twice as large where registers are widest."""
        return 1 << (19 if self.register_bytes == 64 else 18)


VBMI = Cpu("vbmi", 64, 32, 64)
AVX512 = Cpu("avx512bw", 64, 32, 16)
AVX2 = Cpu("avx2", 32, 16, 16)
SSSE3 = Cpu("ssse3", 16, 16, 16)
NEON = Cpu("neon", 16, 32, 16)
PORTABLE = Cpu("portable", 16, 16, 16)

_AVX2_ONLY = {"haswell", "broadwell", "skylake", "x86-64-v3", "znver1", "znver2", "znver3"}


def _detect() -> Cpu:
    if platform.machine().lower() in ("arm64", "aarch64"):
        return NEON
    if config.CPU_NAME in _AVX2_ONLY:
        return AVX2
    features = config.CPU_FEATURES
    present = (codegen.get_host_cpu_features() if features is None else features).split(",")
    best_first = {"+avx512vbmi": VBMI, "+avx512bw": AVX512, "+avx2": AVX2, "+ssse3": SSSE3}
    return next((cpu for feature, cpu in best_first.items() if feature in present), PORTABLE)


CPU = _detect()
