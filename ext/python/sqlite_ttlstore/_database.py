"""The connection under a Cache: the application's, or one that the Cache opens on a file.

Either way there is one connection, which threads take in turns. A call lasts microseconds, and a
connection for each thread would multiply the memory that the store keeps.
"""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from abc import ABC, abstractmethod
from contextlib import ExitStack, contextmanager
from typing import Any, Iterator, Sequence

from ._library import load

BUSY_TIMEOUT_SECONDS = 30


class Database(ABC):
    """Runs statements. Each joins the open transaction, or else commits by itself."""

    def __init__(self) -> None:
        self.lock = threading.RLock()

    @abstractmethod
    def connection(self) -> sqlite3.Connection:
        """Return the connection, which the caller may use while it holds the lock."""

    @abstractmethod
    def select(self, sql: str, parameters: Sequence[object]) -> Any:
        """Return the value of a SELECT that has one row and one column."""

    @abstractmethod
    def write(self, sql: str, parameters: Sequence[object]) -> int:
        """Run a statement on the store's table, and return the number of rows that it changed."""

    @abstractmethod
    def close(self) -> None:
        """Close the connection, unless it is the application's."""

    def in_transaction(self) -> bool:
        with self.lock:
            return self.connection().in_transaction

    @contextmanager
    def transaction(self, begin: str = "BEGIN IMMEDIATE") -> Iterator[None]:
        """Make the statements of a block atomic, within the open transaction if there is one."""
        with self.lock:
            connection = self.connection()
            commit, rollback = "COMMIT", ["ROLLBACK"]
            if connection.in_transaction:
                begin, commit = "SAVEPOINT ttlstore", "RELEASE ttlstore"
                rollback = ["ROLLBACK TO ttlstore", commit]
            connection.execute(begin)
            try:
                yield
                connection.execute(commit)
            except BaseException:
                # Some errors, such as a full disk, have already ended the transaction.
                if connection.in_transaction:
                    for statement in rollback:
                        connection.execute(statement)
                raise


class Borrowed(Database):
    """The application's connection, whose pragmas, factories and isolation level are its own."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__()
        load(connection)
        self._connection = connection
        self._pid = os.getpid()

    def connection(self) -> sqlite3.Connection:
        if self._pid != os.getpid():
            raise sqlite3.ProgrammingError(
                "ttlstore: a connection cannot be used across a fork; give Cache the path of a "
                "file, or make the connection and the Cache in the child"
            )
        return self._connection

    def select(self, sql: str, parameters: Sequence[object]) -> Any:
        with self.lock:
            connection = self.connection()
            cursor = connection.cursor()
            cursor.row_factory = None
            # Text that came back as bytes would be taken for a pickle.
            text_factory, connection.text_factory = connection.text_factory, str
            try:
                return cursor.execute(sql, parameters).fetchall()[0][0]
            finally:
                connection.text_factory = text_factory

    def write(self, sql: str, parameters: Sequence[object]) -> int:
        # Otherwise sqlite3 would open a transaction by itself, and leave the write lock held.
        with self.transaction():
            return self._connection.execute(sql, parameters).rowcount

    def close(self) -> None:
        pass


class File(Database):
    """A connection of our own, opened when it is first needed in each process."""

    def __init__(self, path: str, cache_size: int | str | None) -> None:
        super().__init__()
        self._path = path
        self._cache_size = cache_size
        self._by_pid: dict[int, sqlite3.Connection] = {}
        with _fork_lock:
            _files[id(self)] = self

    def connection(self) -> sqlite3.Connection:
        pid = os.getpid()
        if pid not in self._by_pid:
            # A server that forks in C, as uWSGI does, skips Python's hooks. SQLite would believe
            # that it holds the file's locks for as long as any inherited connection is open.
            for file in _all_files():
                file._close_inherited()
            self._by_pid[pid] = _connect(self._path, self._cache_size)
        return self._by_pid[pid]

    def select(self, sql: str, parameters: Sequence[object]) -> Any:
        with self.lock:
            return self.connection().execute(sql, parameters).fetchall()[0][0]

    def write(self, sql: str, parameters: Sequence[object]) -> int:
        with self.lock:
            return self.connection().execute(sql, parameters).rowcount

    def close(self) -> None:
        with self.lock:
            while self._by_pid:
                self._by_pid.popitem()[1].close()

    __del__ = close

    def _close_inherited(self) -> None:
        for pid in self._by_pid.keys() - {os.getpid()}:
            if connection := self._by_pid.pop(pid, None):
                connection.close()


def _connect(path: str, cache_size: int | str | None) -> sqlite3.Connection:
    if os.path.isdir(path):
        raise IsADirectoryError(f"ttlstore: {path} is a folder; name a file in it")
    if not os.path.isdir(os.path.dirname(path)):
        raise FileNotFoundError(f"ttlstore: the folder of {path} does not exist")
    is_new = not os.path.exists(path)
    with ExitStack() as on_failure:
        try:
            connection = sqlite3.connect(
                path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            on_failure.callback(connection.close)
            if is_new:
                os.chmod(path, 0o600)  # It may come to hold sessions.
            _use_wal(connection)
        except sqlite3.DatabaseError as error:
            raise type(error)(f"ttlstore: cannot open {path}: {error}") from error
        connection.execute("PRAGMA synchronous = NORMAL")
        load(connection)
        if cache_size is not None:
            connection.execute("SELECT ttl_cache_size(?)", (cache_size,)).fetchall()
        on_failure.pop_all()
    return connection


def _use_wal(connection: sqlite3.Connection) -> None:
    """SQLite ignores the busy timeout when several processes switch a new file at once."""
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


# A child inherits a connection without its file locks, and can then lose commits. So every file is
# closed before a fork, and no thread may open one until the fork is over.
_files: weakref.WeakValueDictionary[int, File] = weakref.WeakValueDictionary()
_fork_lock = threading.Lock()
_held_for_fork: list[File] = []


def _all_files() -> list[File]:
    return [file for reference in _files.valuerefs() if (file := reference())]


def _before_fork() -> None:
    _fork_lock.acquire()
    for file in _all_files():
        file.lock.acquire()
        _held_for_fork.append(file)
        file.close()


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop().lock.release()
    _fork_lock.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
