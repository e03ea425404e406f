"""Finds the built library, and loads it into sqlite3 connections."""

import sqlite3
from pathlib import Path


def loadable_path() -> str:
    """Return the path of the library, for a driver that loads extensions in its own way."""
    return str(Path(__file__).with_name("ttlstore.so"))


def load(conn: sqlite3.Connection) -> None:
    """Load ttlstore into a connection, and leave its extension loading switched off."""
    if not hasattr(conn, "create_function"):
        kind = f"{type(conn).__module__}.{type(conn).__name__}"
        raise TypeError(f"ttlstore: load() takes a connection from sqlite3.connect(), not {kind}")
    if not hasattr(conn, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            "ttlstore: this Python was built without SQLite extension loading. Use the Python of "
            "your Linux distribution, Homebrew or conda-forge, or build one with "
            "--enable-loadable-sqlite-extensions (with pyenv, in PYTHON_CONFIGURE_OPTS)"
        )
    conn.enable_load_extension(True)
    try:
        conn.load_extension(loadable_path())
    finally:
        conn.enable_load_extension(False)
