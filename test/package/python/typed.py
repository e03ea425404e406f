"""Checked by mypy, and never run: a program sees the installed package's types."""

from datetime import timedelta

from sqlite_ttlstore import Cache

cache = Cache("cache.db", max_bytes="64MB", max_keys=5)


@cache.memoize(timedelta(minutes=5))
def double(number: int) -> int:
    return 2 * number


text: str = cache.get_or_set("key", lambda: "text")
double("text")  # type: ignore[arg-type]
cache.set(["key"], 1)  # type: ignore[arg-type]
