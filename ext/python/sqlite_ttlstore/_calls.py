"""Names a function and its arguments, in the same way in every process, for Cache.memoize."""

from __future__ import annotations

import hashlib
import inspect
import io
import os
import pickle
from typing import Any, Callable

from ._convert import PICKLE_PROTOCOL


def function_name(function: Callable[..., Any]) -> str:
    if not hasattr(function, "__qualname__"):
        raise TypeError(f"ttlstore: {function!r} has no name of its own; give memoize a name=")
    module = function.__module__
    if module in ("__main__", "__mp_main__"):
        # Two scripts may share a cache, and multiprocessing renames the script in its workers.
        module = os.path.abspath(inspect.getfile(inspect.unwrap(function)))
    return f"{module}.{function.__qualname__}"


def has_namesakes(function: Callable[..., Any]) -> bool:
    """Lambdas, nested functions and bound methods can differ and yet have one name."""
    return inspect.ismethod(function) or "<" in function.__qualname__


def key_maker(function: Callable[..., Any], name: str) -> Callable[..., str]:
    """Return a function that takes the same arguments, and gives that call's key."""
    signature = inspect.signature(function)
    gathered = [p.name for p in signature.parameters.values() if p.kind is p.VAR_KEYWORD]

    def key_of_call(*args: Any, **kwargs: Any) -> str:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        for parameter in gathered:
            call.arguments[parameter] = sorted(call.arguments[parameter].items())
        try:
            return f"{name}:{_digest(list(call.arguments.items()))}"
        except (pickle.PicklingError, AttributeError, TypeError, ValueError) as error:
            raise TypeError(
                f"ttlstore: the arguments of {name} cannot be pickled into a key ({error}); "
                "use get_or_set with a key of your own"
            ) from error

    return key_of_call


class _StablePickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        """The order of a set depends on the process's hash seed."""
        if type(value) in (set, frozenset):
            return type(value).__name__, sorted(map(_digest, value))
        return None


def _digest(value: object) -> str:
    output = io.BytesIO()
    pickler = _StablePickler(output, PICKLE_PROTOCOL)
    pickler.fast = True  # Otherwise the bytes depend on which equal objects are the same object.
    pickler.dump(value)
    return hashlib.sha256(output.getvalue()).hexdigest()[:32]
