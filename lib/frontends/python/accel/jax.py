# SPDX-License-Identifier: MIT
"""Device kernels under `jax.jit`. Importing this also adds the devices to JAX's profiler."""

import atexit
import ctypes
import importlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from ._call import Kernel, Shapes, make_thunk
from ._native import native
from ._shape import format_shape, parse_shape

__all__ = ["kernel"]

_TARGET = "accel_thunk"

# A capsule keeps a pointer to its name.
_PJRT_CAPSULE = b"pjrt_c_api"


class _Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any: ...


def _register() -> None:
    if not hasattr(native, "xla_handler"):
        raise ImportError("this copy of accel was built without jaxlib's headers")
    capsule = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
    )(("PyCapsule_New", ctypes.pythonapi))
    jax.ffi.register_ffi_target(_TARGET, capsule(native.xla_handler(), None, None), platform="cpu")
    atexit.register(native.xla_exiting)
    # JAX has no public way to add a profiler without a whole back end.
    try:
        add_profiler = importlib.import_module("jaxlib._profiler").register_plugin_profiler
    except (ImportError, AttributeError) as error:
        warnings.warn(f"JAX's traces will not show accel's devices: {error}", stacklevel=2)
    else:
        add_profiler(capsule(native.xla_profiler(), _PJRT_CAPSULE, None))


_register()


def _shapes(arrays: Sequence[_Shaped]) -> Shapes:
    return tuple(format_shape(tuple(array.shape), np.dtype(array.dtype)) for array in arrays)


def _bind(target: Kernel, description: tuple[object, ...]) -> tuple[int, Shapes]:
    """Nothing tells when JAX drops a compiled function, so its thunk lasts as the device does."""
    bindings = target.device._jax_bindings
    bound = bindings.get(description)
    if bound is None:
        thunk = make_thunk(target.device._handle, *description)
        bound = bindings.setdefault(description, (native.xla_bind(thunk.handle), thunk.results))
    return native.xla_binding_id(bound[0]), bound[1]


def _result_type(shape: str) -> jax.ShapeDtypeStruct:
    dims, dtype = parse_shape(shape)
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(f"a result is {shape}, which JAX has only with jax_enable_x64")
    return jax.ShapeDtypeStruct(dims, dtype)  # type: ignore[no-untyped-call]


def kernel(target: Kernel, *, has_side_effect: bool = False) -> Callable[..., Any]:
    """
    Makes a function of JAX arrays, whose keywords are the kernel's attributes, and so are static.
    `out` gives the results' shapes and types, where the kernel has no rule for them. Under `vmap`
    the kernel runs once for each element. It has no derivative.
    """

    def call(*args: Any, out: _Shaped | Sequence[_Shaped] | None = None, **attributes: Any) -> Any:
        arrays = [jnp.asarray(arg) for arg in args]
        wanted = None if out is None else _shapes(out if isinstance(out, Sequence) else [out])
        binding, shapes = _bind(target, target._describe(_shapes(arrays), wanted, attributes))
        types = [_result_type(shape) for shape in shapes]
        function = jax.ffi.ffi_call(
            _TARGET, types, vmap_method="sequential", has_side_effect=has_side_effect
        )
        with jax.named_scope(target.name.partition(",")[0]):
            results = function(*arrays, binding=np.int64(binding))
        return results[0] if len(results) == 1 else tuple(results)

    return call
