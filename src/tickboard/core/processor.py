"""What machine code is made for: this very processor, or a level that many processors reach."""

import os
from functools import cache
from typing import NamedTuple

from llvmlite import binding as llvm

NATIVE = "native"
"""In place of a level: this very processor."""

# LLVM's names for the levels of the x86-64 psABI, and for the features that each takes.
_V3 = "cx16 sahf popcnt sse3 ssse3 sse4.1 sse4.2 avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
_X86 = {"x86-64-v4": f"{_V3} avx512f avx512bw avx512cd avx512dq avx512vl", "x86-64-v3": _V3}
_ARM = {"generic": ""}
_BY_ARCHITECTURE = {"x86_64": _X86, "aarch64": _ARM, "arm64": _ARM}
_LEVELS = _BY_ARCHITECTURE.get(llvm.get_process_triple().partition("-")[0], {})

_NAME, _FEATURES = "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"


class Processor(NamedTuple):
    """As LLVM takes it. `features` are like `+avx2,-avx512f`, and add to those of the name."""

    name: str
    features: str

    @property
    def is_level(self) -> bool:
        return self.name in _LEVELS and not self.features

    @property
    def levels(self) -> list[str]:
        """Those whose code it can run, best first."""
        has = {feature[1:] for feature in self.features.split(",") if feature.startswith("+")}
        return [level for level, needs in _LEVELS.items() if has.issuperset(needs.split())]


@cache
def host() -> Processor:
    llvm.initialize_native_target()
    return Processor(llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


def is_chosen() -> bool:
    """Whether the environment names a processor. Then code for any other is left alone."""
    return _NAME in os.environ


@cache
def target() -> Processor:
    """What to compile for. Our own compiler reads these two variables as Numba does."""
    chosen = os.environ.get(_NAME, "")
    features = "" if chosen.lower() == "generic" else host().features
    return Processor(chosen or host().name, os.environ.get(_FEATURES, features))


def choosing(level: str) -> dict[str, str]:
    """The environment in which a new process compiles for a level, or for `NATIVE`."""
    name, features = host() if level == NATIVE else (level, "")
    return {_NAME: name, _FEATURES: features}
