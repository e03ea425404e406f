"""A cache backend for Django: sqlite_ttlstore.django.TtlStoreCache."""

from __future__ import annotations

import functools
import os
from datetime import timedelta
from typing import Any, Iterable, Mapping

from asgiref.sync import sync_to_async
from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
from django.core.exceptions import ImproperlyConfigured

from ._cache import Cache, TooLargeError

__all__ = ["TtlStoreCache"]

# Settings are the whole truth, so an option that is taken out of them goes back to its default.
DEFAULT_OPTIONS = {"max_keys": None, "max_bytes": None, "history": None, "jitter": "0%"}

# A deadline in the past leaves a key absent, which is what a timeout of 0 or less asks for.
LONG_AGO = "2000-01-01"


@functools.lru_cache(maxsize=None)
def _shared_cache(location: str, **options: Any) -> Cache:
    """Django makes a backend for each thread, and under ASGI for each request."""
    return Cache(location, **options)


class TtlStoreCache(BaseCache):
    """LOCATION is the file, and OPTIONS are the arguments of Cache, in either case.

    It inherits a close() that does nothing, since Django calls that after every request.
    """

    default_timeout: Any

    def __init__(self, location: str | os.PathLike[str], params: Mapping[str, Any]) -> None:
        super().__init__(params)
        if not location:
            raise ImproperlyConfigured("ttlstore: set the cache's LOCATION to the path of a file")
        # BaseCache would quietly take a TIMEOUT that it cannot read for five minutes.
        self.default_timeout = params.get("TIMEOUT", self.default_timeout)

        options = {name.lower(): value for name, value in params.get("OPTIONS", {}).items()}
        options.pop("cull_frequency", None)  # Eviction takes no more keys than it must.
        if "default_ttl" in options:
            raise ImproperlyConfigured("ttlstore: set the cache's TIMEOUT in place of default_ttl")
        if "max_entries" in options:
            if "max_keys" in options:
                raise ImproperlyConfigured("ttlstore: give MAX_ENTRIES or max_keys, not both")
            options["max_keys"] = options.pop("max_entries")
        self._location = location
        self._options = {**DEFAULT_OPTIONS, **options}

    @functools.cached_property
    def cache(self) -> Cache:
        """The Cache underneath. It opens on first use, so that system checks create no file."""
        return _shared_cache(os.fspath(self._location), **self._options)

    def _key(self, key: Any, version: int | None) -> str:
        full_key: str = self.make_key(key, version=version)
        self.validate_key(full_key)
        return full_key

    def _lifetime(self, timeout: Any) -> dict[str, Any]:
        if timeout is DEFAULT_TIMEOUT:
            timeout = self.default_timeout
        if isinstance(timeout, timedelta):
            timeout = timeout.total_seconds()
        elif isinstance(timeout, str) and timeout.lstrip("-").isdecimal():
            timeout = int(timeout)  # As it comes from the environment.
        if isinstance(timeout, (int, float)) and timeout < 0.001:
            return {"expires": LONG_AGO}
        return {"ttl": timeout}

    def get(self, key: Any, default: Any = None, version: int | None = None) -> Any:
        return self.cache.get(self._key(key, version), default)

    def get_many(self, keys: Iterable[Any], version: int | None = None) -> dict[Any, Any]:
        full_keys = {key: self._key(key, version) for key in keys}
        found = self.cache.get_many(full_keys.values())
        return {key: found[full] for key, full in full_keys.items() if full in found}

    def has_key(self, key: Any, version: int | None = None) -> bool:
        return self._key(key, version) in self.cache

    def set(
        self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> None:
        self._try_set(key, value, timeout, version)

    def _try_set(self, key: Any, value: Any, timeout: Any, version: int | None) -> bool:
        """A page that is too large to cache must still be served."""
        try:
            self.cache.set(self._key(key, version), value, **self._lifetime(timeout))
        except TooLargeError:
            return False
        return True

    def set_many(
        self, data: Mapping[Any, Any], timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> list[Any]:
        items = {self._key(key, version): value for key, value in data.items()}
        try:
            self.cache.set_many(items, **self._lifetime(timeout))
        except TooLargeError:
            return [key for key in data if not self._try_set(key, data[key], timeout, version)]
        return []

    def add(
        self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> bool:
        try:
            return self.cache.add(self._key(key, version), value, **self._lifetime(timeout))
        except TooLargeError:
            return False

    def touch(self, key: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        lifetime = self._lifetime(timeout)
        if lifetime == {"ttl": None}:
            return self.cache.persist(self._key(key, version))
        return self.cache.renew(self._key(key, version), **lifetime)

    def incr(self, key: Any, delta: int = 1, version: int | None = None) -> Any:
        def increased(value: Any) -> Any:
            return value + delta

        try:
            return self.cache.update(self._key(key, version), increased)
        except KeyError:
            raise ValueError(f"Key '{key}' not found") from None

    async def aincr(self, key: Any, delta: int = 1, version: int | None = None) -> Any:
        """Django's own is a get and then a set, which loses increments."""
        return await sync_to_async(self.incr)(key, delta, version)

    def delete(self, key: Any, version: int | None = None) -> bool:
        return self.cache.delete(self._key(key, version))

    def delete_many(self, keys: Iterable[Any], version: int | None = None) -> None:
        self.cache.delete_many(self._key(key, version) for key in keys)

    def clear(self) -> None:
        self.cache.clear()
