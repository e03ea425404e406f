"""Turns Python's keys, values and times into SQLite's. The extension judges the results.

SQLite binds NaN as NULL, which as a ttl would mean for ever, so nothing here lets one through.
"""

from __future__ import annotations

import math
import pickle
import sys
from datetime import datetime, timedelta
from typing import Any, Union

Key = Union[str, bytes, int, float]
Duration = Union[float, str, timedelta]
Time = Union[float, str, datetime]

# Fixed, so that every supported Python can read what any other wrote.
PICKLE_PROTOCOL = 5


def checked_key(key: Key, role: str = "a key") -> Key:
    if not isinstance(key, (str, bytes, int, float)):
        raise TypeError(f"ttlstore: {role} must be str, bytes, int or float, not {key!r}")
    return _not_nan(key, role)


def checked_tag(tag: Key | None) -> Key | None:
    return None if tag is None else checked_key(tag, "a tag")


def duration(value: Duration | None, role: str = "ttl") -> Key | None:
    if value is None or type(value) is int:
        return value
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, datetime):
        raise TypeError(f"ttlstore: {role} is a duration; give the deadline {value} as expires=")
    return _number_or_text(value, role, "seconds, a timedelta or text such as '30m'")


def deadline(value: Time | None) -> Key | None:
    if value is None:
        return None
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise ValueError(
                f"ttlstore: expires={value} has no time zone, so it could be local time or UTC; "
                "use datetime.now(timezone.utc) or .astimezone()"
            )
        return value.timestamp()
    if isinstance(value, timedelta):
        raise TypeError(f"ttlstore: expires is a deadline; give the duration {value} as ttl=")
    return _number_or_text(value, "expires", "a datetime, Unix seconds or a date as text")


def lifetime(ttl: Duration | None, expires: Time | None) -> tuple[Key | None, Key | None]:
    """Return the columns ttl and expires."""
    if expires is None:
        return duration(ttl), None
    if ttl is not None:
        raise TypeError("ttlstore: give ttl or expires, not both")
    return None, deadline(expires)


def option(name: str, value: Duration | None) -> Key:
    """A store's option may be a number, text or a duration, and None switches it off."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    return "none" if value is None else _number_or_text(value, name, "a number, text or None")


def encode(value: Any) -> Key:
    """Leave as it is what SQLite returns unchanged, so that SQL can read it, and pickle the rest.

    A blob is therefore always a pickle, and NULL is always a miss.
    """
    kind = type(value)
    if (
        (kind is str and (value.isascii() or _is_unicode(value)))
        or (kind is int and -(2**63) <= value < 2**63)
        or (kind is float and not math.isnan(value))
    ):
        native: Key = value
        return native
    return pickle.dumps(value, PICKLE_PROTOCOL)


def decode(stored: Key | None, default: Any = None) -> Any:
    if stored is None:
        return default
    return pickle.loads(stored) if type(stored) is bytes else stored


def after_prefix(prefix: str) -> Key:
    """Return the least key above all text that starts with the prefix."""
    stem = prefix.rstrip(chr(sys.maxunicode))
    if not stem:
        return b""  # Blobs sort after all text.
    following = "\ue000" if stem[-1] == "\ud7ff" else chr(ord(stem[-1]) + 1)  # Skips surrogates.
    return stem[:-1] + following


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _number_or_text(value: object, role: str, expected: str) -> Key:
    if isinstance(value, bool) or not isinstance(value, (int, float, str)):
        raise TypeError(f"ttlstore: {role} must be {expected}, not {value!r}")
    return _not_nan(value, role)


def _not_nan(value: Key, role: str) -> Key:
    if isinstance(value, float) and math.isnan(value):
        raise ValueError(f"ttlstore: {role} cannot be NaN")
    return value
