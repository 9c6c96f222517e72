"""Numba's options and the disk cache.

No fast-math flag is set here. The few operations that may fuse a multiply with an add say so
themselves, and only filters use them, so the pair function rounds alike on every CPU.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config, event

# `error_model` makes x / 0 infinite, as in NumPy, instead of a test and a branch.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parent


def digest(*parts: object) -> str:
    """A short name for the parts, which is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@cache
def _sources(folder: Path) -> str:
    below = [_PACKAGE / "simd", *([_PACKAGE / "metrics"] if folder.name == "kernels" else [])]
    files = [Path(__file__), *(file for place in (folder, *below) for file in place.glob("*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


class _DiskCache(caching.FunctionCache):
    """Numba's cache, with a file of its own for each signature and CPU.

    Numba numbers the entries of one shared index, so two processes that compile at once can take
    the same number and later load each other's code. A cache that cannot be read or written only
    costs a compilation.
    """

    def _index_key(self, signature: Any, codegen: Any) -> str:
        key = digest(str(signature), codegen.magic_tuple(), config.BOUNDSCHECK, config.OPT)
        name = f"{self._impl.filename_base}-{key}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, key)
        return key

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return super().load_overload(signature, context)
        self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


def kernel(function: Callable[..., Any], *, variant: object = (), **options: Any) -> Any:
    """Compile `function` on first use, without the GIL, and keep the result on disk.

    The cache notices a change to any file in the function's folder, or in those it builds on.
    A closure must describe all that it captures by `variant`; with None it is not kept on disk.
    """
    sources = _sources(Path(inspect.getfile(function)).parent)
    function.__qualname__ = f"{function.__name__}_{digest(variant, sources)}"
    compiled = numba.njit(**_OPTIONS, **options)(function)
    if variant is not None:
        with suppress(RuntimeError):  # No folder is writable, so the code lives in memory.
            compiled._cache = _DiskCache(function)
    return compiled


def bare_kernel(function: Callable[..., Any], *, variant: object = (), **options: Any) -> Any:
    """A `kernel` that allocates nothing, and so can do without reference counts."""
    return kernel(function, variant=variant, _nrt=False, **options)


def routine(function: Callable[..., Any], *arguments: Any, variant: object) -> int:
    """Compile `function` now and give its address, for kernels to call with `simd.call`.

    A kernel that reaches a distance through addresses is compiled once for all distances.
    """
    return address_of(bare_kernel(function, variant=variant, no_cpython_wrapper=True), *arguments)


def address_of(compiled: Any, *arguments: Any) -> int:
    """Where a `bare_kernel` that returns nothing starts, for arguments of these types."""
    compiled.compile(arguments)
    result = compiled.overloads[arguments]
    _ROUTINES.append(compiled)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


_ROUTINES: list[Any] = []  # An address is good for as long as its code is alive.


def inline(function: Callable[..., Any]) -> Any:
    """A small function that only compiled code calls, and that is merged into its callers."""
    return subroutine(function, forceinline=True)


def subroutine(function: Callable[..., Any], **options: Any) -> Any:
    """A function that only compiled code calls."""
    return numba.njit(**_OPTIONS, no_cpython_wrapper=True, **options)(function)


def user_function(function: Callable[..., Any]) -> Any:
    """Compile a function that may change between runs, and so is never kept on disk."""
    return numba.njit(**_OPTIONS)(getattr(function, "py_func", function))


@contextmanager
def on_compile(callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` whenever something is really compiled, rather than read from the cache."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            callback()

        def on_end(self, _: Any) -> None:
            """Numba requires this method."""

    with event.install_listener("numba:compile", Listener()):
        yield
