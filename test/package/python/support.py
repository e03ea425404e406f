"""What the Python tests share: a folder for each test, and a clock that they can move."""

import multiprocessing
import os
import sqlite3
import tempfile
import unittest

import sqlite_ttlstore

START = 1_900_000_000


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=".")
        self.addCleanup(folder.cleanup)
        self.folder = os.path.abspath(folder.name)
        self.path = os.path.join(self.folder, "cache.db")

    def connect(self, **arguments):
        connection = sqlite3.connect(self.path, **arguments)
        self.addCleanup(connection.close)
        sqlite_ttlstore.load(connection)
        return connection


def set_clock(cache, seconds_after_start):
    cache._db.select("SELECT ttl_test_clock(?)", (START + seconds_after_start,))


def in_processes(count, work):
    """Runs work(index) in forked processes that start together, and returns the results."""
    context = multiprocessing.get_context("fork")
    barrier, results = context.Barrier(count), context.SimpleQueue()

    def run(index):
        barrier.wait()
        try:
            results.put(work(index))
        except Exception as error:
            results.put(repr(error))

    processes = [context.Process(target=run, args=(i,), daemon=True) for i in range(count)]
    for process in processes:
        process.start()
    for process in processes:
        process.join(60)
        assert process.exitcode == 0, f"a child hung or crashed: {process.exitcode}"
    return [results.get() for _ in processes]
