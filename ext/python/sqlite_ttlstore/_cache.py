"""Cache: a store on the wall clock, as a Python object. Each method is a statement or two."""

from __future__ import annotations

import functools
import inspect
import os
import sqlite3
import time
import warnings
from datetime import timedelta
from typing import Any, Callable, Iterable, Mapping, TypeVar, cast

from . import _calls
from ._convert import Duration, Key, Time, after_prefix, checked_key, checked_tag
from ._convert import decode, duration, encode, lifetime, option
from ._database import Borrowed, Database, File

K = TypeVar("K", bound=Key)
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

# Whoever waits for another's value asks again after these pauses, which double in between.
FIRST_PAUSE_SECONDS = 0.002
LONGEST_PAUSE_SECONDS = 0.1


class TooLargeError(sqlite3.DataError):
    """A key or value is over ttlstore's limit, or over the store's max_bytes."""


class Cache:
    """Expiring keys in a SQLite database, shared by threads and processes.

    `database` is the path of a file, or a connection whose transactions the cache is to join. The
    store `name` is made if it is missing, and `options`, such as `max_bytes="64MB"`, are applied
    to it. `cache_size` is the most memory that the connection keeps for its stores.
    """

    def __init__(
        self,
        database: str | os.PathLike[str] | sqlite3.Connection,
        name: str = "cache",
        *,
        cache_size: int | str | None = None,
        **options: Duration | None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise TypeError(f"ttlstore: name must be the store's name as text, not {name!r}")
        settings = {key.lower(): option(key, value) for key, value in options.items()}
        if settings.pop("clock", "wall") != "wall":
            raise ValueError("ttlstore: a Cache is always on the wall clock")
        if cache_size is not None:
            option("cache_size", cache_size)

        self._db = _open(database, cache_size)
        self._store = f"main.{name}"
        self._table = 'main."' + name.replace('"', '""') + '"'
        columns = f"{self._table}(key, value, ttl, expires, tag) VALUES (?, ?, ?, ?, ?)"
        self._replace = f"REPLACE INTO {columns}"
        self._insert = f"INSERT OR IGNORE INTO {columns}"
        self._memoized: set[str] = set()
        self._create(settings)

    def _create(self, settings: Mapping[str, Key]) -> None:
        create = f"CREATE VIRTUAL TABLE IF NOT EXISTS {self._table} USING ttlstore(clock=wall)"
        with self._db.lock:
            self._db.connection().execute(create)
        self._peek("")  # Fails if the name is an ordinary table's, or the clock is manual.
        if settings:
            with self._db.transaction():
                for setting in settings.items():
                    self._db.select("SELECT ttl_config(?, ?, ?)", (*setting, self._store))

    def close(self) -> None:
        """Close the file until the next call. A connection that was given stays open."""
        self._db.close()

    def __enter__(self) -> Cache:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Reading

    def get(self, key: Key, default: Any = None) -> Any:
        """Return the value of a live key, or else `default`."""
        return decode(self._get(key), default)

    def get_many(self, keys: Iterable[K]) -> dict[K, Any]:
        """Return those of the keys that are live, with their values, from one snapshot."""
        wanted = _key_list(keys)
        with self._db.transaction("BEGIN"):
            found = [(key, self._get(key)) for key in wanted]
        return {key: decode(stored) for key, stored in found if stored is not None}

    def __contains__(self, key: Key) -> bool:
        return self._peek(key) is not None

    def count(self) -> int:
        """Return the number of live keys."""
        return int(self._db.select("SELECT ttl_count('now', ?)", (self._store,)))

    def _get(self, key: Key) -> Key | None:
        stored: Key | None = self._db.select(
            "SELECT ttl_get(?, 'now', ?)",
            (key if type(key) is str else checked_key(key), self._store),
        )
        return stored

    def _peek(self, key: Key) -> Any:
        return self._db.select("SELECT ttl_get_at(?, 'now', ?)", (checked_key(key), self._store))

    # Writing

    def set(
        self,
        key: Key,
        value: Any,
        ttl: Duration | None = None,
        *,
        expires: Time | None = None,
        tag: Key | None = None,
    ) -> None:
        """Replace a key's value, deadline and tag.

        If the value is too large to keep, the old one is deleted before TooLargeError is raised.
        """
        row = (checked_key(key), encode(value), *lifetime(ttl, expires), checked_tag(tag))
        try:
            self._write(self._replace, row)
        except TooLargeError:
            self.delete(key)
            raise

    def set_many(
        self,
        items: Mapping[K, Any],
        ttl: Duration | None = None,
        *,
        expires: Time | None = None,
        tag: Key | None = None,
    ) -> None:
        """Set all of the keys or none. If any value is too large, all of them are deleted."""
        shared = (*lifetime(ttl, expires), checked_tag(tag))
        rows = [(checked_key(key), encode(value), *shared) for key, value in dict(items).items()]
        try:
            with self._db.transaction():
                for row in rows:
                    self._write(self._replace, row)
        except TooLargeError:
            self.delete_many(row[0] for row in rows)
            raise

    def add(
        self,
        key: Key,
        value: Any,
        ttl: Duration | None = None,
        *,
        expires: Time | None = None,
        tag: Key | None = None,
    ) -> bool:
        """Set a key unless it is live, and return whether it was set."""
        row = (checked_key(key), encode(value), *lifetime(ttl, expires), checked_tag(tag))
        return self._write(self._insert, row) > 0

    def incr(self, key: Key, delta: int = 1, ttl: Duration | None = None) -> int:
        """Add to a live integer and keep its deadline, or start from 0 with `ttl`."""
        if not isinstance(delta, int):
            raise TypeError(f"ttlstore: delta must be an int, not {delta!r}")
        arguments = (checked_key(key), delta, duration(ttl), self._store)
        return int(self._db.select("SELECT ttl_incr(?, ?, 'now', ?, ?)", arguments))

    def update(self, key: Key, change: Callable[[Any], T]) -> T:
        """Atomically replace a live value with `change(value)`, or raise KeyError.

        The deadline and tag stay. `change` runs again if another writer gets in first.
        """
        swap = f"UPDATE {self._table} SET value = ? WHERE key = ? AND value = ?"
        while (stored := self._get(key)) is not None:
            value = change(decode(stored))
            if self._write(swap, (encode(value), key, stored)):
                return value
        raise KeyError(key)

    def renew(self, key: Key, ttl: Duration | None = None, *, expires: Time | None = None) -> bool:
        """Restart a key's ttl, or give it a new ttl or deadline. Return whether it was live."""
        new_ttl, new_deadline = lifetime(ttl, expires)
        if new_ttl is not None:
            return self._set_column(key, "ttl", new_ttl)
        if new_deadline is not None:
            return self._set_column(key, "expires", new_deadline)
        arguments = (checked_key(key), self._store)
        return bool(self._db.select("SELECT ttl_renew(?, 'now', ?)", arguments))

    def persist(self, key: Key) -> bool:
        """Make a key permanent, and return whether it was live."""
        return self._set_column(key, "ttl", None)

    def _set_column(self, key: Key, column: str, value: Key | None) -> bool:
        sql = f"UPDATE {self._table} SET {column} = ? WHERE key = ?"
        return self._db.write(sql, (value, checked_key(key))) > 0

    def _write(self, sql: str, parameters: tuple[Key | None, ...]) -> int:
        try:
            return self._db.write(sql, parameters)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.DataError) or "cannot fit" in str(error):
                raise TooLargeError(*error.args) from None
            raise

    # Deleting

    def delete(self, key: Key) -> bool:
        """Delete a key, and return whether it was live."""
        arguments = (checked_key(key), self._store)
        return bool(self._db.select("SELECT ttl_delete(?, 'now', ?)", arguments))

    def take(self, key: Key, default: Any = None) -> Any:
        """Get and delete in one step, so that only one caller receives the value."""
        arguments = (checked_key(key), self._store)
        return decode(self._db.select("SELECT ttl_take(?, 'now', ?)", arguments), default)

    def delete_many(self, keys: Iterable[Key]) -> int:
        """Delete the keys in one transaction, and return how many were live."""
        doomed = _key_list(keys)
        with self._db.transaction():
            return sum(map(self.delete, doomed))

    def delete_prefix(self, prefix: str) -> int:
        """Delete the text keys that start with exactly these characters, and count them."""
        if not isinstance(prefix, str):
            raise TypeError(f"ttlstore: a prefix must be str, not {prefix!r}")
        sql = f"DELETE FROM {self._table} WHERE key >= ? AND key < ?"
        return self._db.write(sql, (prefix, after_prefix(prefix)))

    def delete_tag(self, tag: Key) -> int:
        """Delete the keys that were set with this tag, and count them."""
        sql = f"DELETE FROM {self._table} WHERE tag = ?"
        return self._db.write(sql, (checked_key(tag, "a tag"),))

    def clear(self) -> None:
        """Remove all keys, and any history and backups. The options stay."""
        self._db.select("SELECT ttl_reset(?)", (self._store,))

    # Computing a value once

    def get_or_set(
        self,
        key: Key,
        compute: Callable[[], T],
        ttl: Duration | None = None,
        *,
        tag: Key | None = None,
        refresh: Duration | None = None,
        lease: float | timedelta = 60,
    ) -> T:
        """Return a key's value. If it is missing, one caller computes it while the others wait.

        With at most `refresh` left to live, a value is stale: one caller computes it again, and
        the others get the old one at once. After `lease`, a caller is presumed dead and another
        takes over.
        """
        if not callable(compute):
            raise TypeError(f"ttlstore: get_or_set takes a function to call, not {compute!r}")
        lease_seconds = duration(lease, "lease")
        if not isinstance(lease_seconds, (int, float)):
            raise TypeError(f"ttlstore: lease must be seconds or a timedelta, not {lease!r}")
        claim = (key, lease_seconds, duration(refresh, "refresh"), self._store)
        columns = (duration(ttl), None, checked_tag(tag))

        pause = FIRST_PAUSE_SECONDS
        while True:
            stored = self._get(key)
            if stored is None or refresh is not None:
                token = self._db.select("SELECT ttl_claim(?, 'now', ?, ?, ?)", claim)
                if token is not None:
                    return self._fill(key, token, compute, columns, lease_seconds)
            if stored is not None:
                return cast(T, decode(stored))
            if self._db.in_transaction():
                return compute()  # The transaction's snapshot will never show the other's value.
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _fill(
        self,
        key: Key,
        token: int,
        compute: Callable[[], T],
        columns: tuple[Key | None, ...],
        lease_seconds: float,
    ) -> T:
        """Compute a claimed key's value, and set it if the claim still stands."""
        started = time.monotonic()
        try:
            value = compute()
            row = (key, encode(value), *columns)
            # This is ttl_fill, but with a tag.
            with self._db.transaction():
                if self._release(key, token):
                    try:
                        self._write(self._replace, row)
                    except TooLargeError:
                        self.delete(key)
                    return value
        except BaseException:
            self._release(key, token)
            raise
        if time.monotonic() - started >= lease_seconds:
            message = f"ttlstore: {key!r} took longer than lease={lease_seconds}, and was not kept"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return value

    def _release(self, key: Key, token: int) -> bool:
        arguments = (key, token, self._store)
        return bool(self._db.select("SELECT ttl_release(?, ?, 'now', ?)", arguments))

    def memoize(
        self,
        ttl: Duration | None = None,
        *,
        name: str | None = None,
        tag: Key | None = None,
        refresh: Duration | None = None,
        lease: float | timedelta = 60,
    ) -> Callable[[F], F]:
        """Return a decorator that passes a function's calls through get_or_set.

        A call's key is `name`, by default the function's, then a colon and a hash of the arguments.
        """
        if callable(ttl):
            raise TypeError("ttlstore: write @cache.memoize(), with parentheses")

        def decorate(function: F) -> F:
            if inspect.iscoroutinefunction(function):
                raise TypeError(f"ttlstore: memoize cannot await {function!r}")
            key_of_call = _calls.key_maker(function, name or self._unused_name(function))

            @functools.wraps(function)
            def memoized(*args: Any, **kwargs: Any) -> Any:
                key = key_of_call(*args, **kwargs)
                call: Callable[[], Any] = functools.partial(function, *args, **kwargs)
                return self.get_or_set(key, call, ttl, tag=tag, refresh=refresh, lease=lease)

            vars(memoized)["ttlstore_key"] = key_of_call
            return cast(F, memoized)

        return decorate

    def invalidate(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> bool:
        """Delete the result of one call of a memoized function, and return whether it was live."""
        if not hasattr(function, "ttlstore_key"):
            raise TypeError(f"ttlstore: {function!r} is not memoized")
        owner = (function.__self__,) if inspect.ismethod(function) else ()
        return self.delete(function.ttlstore_key(*owner, *args, **kwargs))

    def _unused_name(self, function: Callable[..., Any]) -> str:
        name = _calls.function_name(function)
        if name in self._memoized and _calls.has_namesakes(function):
            raise ValueError(
                f"ttlstore: another function is already memoized as {name}, and the two would "
                "share results; give each a name="
            )
        self._memoized.add(name)
        return name


def _open(
    database: str | os.PathLike[str] | sqlite3.Connection, cache_size: int | str | None
) -> Database:
    if database == ":memory:":
        database = sqlite3.connect(":memory:", check_same_thread=False)
    if isinstance(database, (str, os.PathLike)):
        path = os.fspath(database)
        if not path or path.startswith("file:") or "://" in path:
            raise ValueError(f"ttlstore: Cache takes the path of a file, not {path!r}")
        return File(os.path.abspath(os.path.expanduser(path)), cache_size)
    if not hasattr(database, "in_transaction") or not hasattr(database, "text_factory"):
        raise TypeError(f"ttlstore: Cache takes a path or a sqlite3 connection, not {database!r}")
    borrowed = Borrowed(database)
    if cache_size is not None:
        borrowed.select("SELECT ttl_cache_size(?)", (cache_size,))
    return borrowed


def _key_list(keys: Iterable[K]) -> list[K]:
    if isinstance(keys, (str, bytes)):
        raise TypeError(f"ttlstore: give a list of keys, not the one key {keys!r}")
    return list(keys)
