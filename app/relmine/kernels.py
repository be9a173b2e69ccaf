"""The one way to compile a Numba kernel, with a cache that cannot go stale.

Numba's own cache notices a change only in the kernel's own file, so a caller keeps the old code of a
kernel from another file. Here the cache's folder is named after every source file that the kernel's module
imports. It lies in the user's cache, so a read-only installation has one too.
"""

import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserWideCacheLocator
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from relmine.progress import announce_compiling

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from relmine\.([\w.]+) import", re.MULTILINE)
_HOT = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}


@functools.cache
def _digest(file: Path) -> str:
    source = file.read_bytes()
    digest = hashlib.sha256(source)
    for name in _IMPORT.findall(source):
        module = _PACKAGE.joinpath(*name.decode().split("."))
        digest.update(
            _digest(module / "__init__.py" if module.is_dir() else module.with_suffix(".py")).encode()
        )
    return digest.hexdigest()[:20]


class _Locator(UserWideCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        version = f"{numba.__version__}-{_digest(Path(self._py_file))}"
        return str(user_cache_path("relmine") / "kernels" / version)


class _CacheImpl(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, SciPy's BLAS too. That is half a second, and
        # compiled code needs only the runtime.
        rtsys.initialize(context)
        compiled = None
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(signature, context)
        if compiled is None:
            announce_compiling()
        return compiled


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached, and releases the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    return cast(
        Function, numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
    )


def hot_subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A subkernel that makes no array, and so is spared the reference counts of those that it is given."""
    return cast(Function, numba.njit(**_HOT)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A hot subkernel that is copied into its callers, where a call would cost more than its work."""
    return cast(Function, numba.njit(forceinline=True, **_HOT)(function))
