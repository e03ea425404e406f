"""Times ttlstore and diskcache in turns.

Prints their seconds for a set, a bare queue's for the same, and then theirs for a get.
"""

import random
import sqlite3
import statistics
import sys
import tempfile
import time

NOT_INSTALLED = 77

try:
    import diskcache
except ImportError:
    sys.exit(NOT_INSTALLED)


class Store:
    """The two methods of diskcache.Cache that are timed, on a ttlstore."""

    def __init__(self, path, library, tuning):
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.enable_load_extension(True)
        self.db.load_extension(library)
        self.db.executescript(tuning)
        self.db.execute("CREATE VIRTUAL TABLE cache USING ttlstore(clock=wall)")

    def set(self, key, value, expire):
        self.db.execute("REPLACE INTO cache(key, value, ttl) VALUES (?, ?, ?)",
                        (key, value, expire))

    def get(self, key):
        return self.db.execute("SELECT ttl_get(?, 'now', 'cache')", (key,)).fetchone()[0]

    def pragma(self, name):
        return self.db.execute(f"PRAGMA {name}").fetchone()[0]


class Queue:
    """The least that a commit can cost: one row added to a table with no index."""

    def __init__(self, path, tuning):
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript(f"{tuning} CREATE TABLE queue(key, value, ttl)")

    def set(self, key, value, expire):
        self.db.execute("INSERT INTO queue VALUES (?, ?, ?)", (key, value, expire))


def time_sets(cache, entries):
    start = time.perf_counter()
    for key, value, ttl in entries:
        cache.set(key, value, ttl)
    return (time.perf_counter() - start) / len(entries)


def time_gets(cache, keys, contents):
    start = time.perf_counter()
    values = [cache.get(key) for key in keys]
    seconds = time.perf_counter() - start
    if values != [contents[key] for key in keys]:
        sys.exit(f"wrong answer from {type(cache).__name__}")
    return seconds / len(keys)


def race(caches, queue, key_count, calls, rounds):
    """Yields each round's times, in the order in which they are printed."""
    rng = random.Random(1)
    keys = [f"{rng.getrandbits(64):016x}" for _ in range(key_count)]
    contents = {}

    def set_on_all(chosen):
        entries = [(key, rng.randbytes(64), rng.randrange(3600, 86400)) for key in chosen]
        contents.update((key, value) for key, value, _ in entries)
        return [time_sets(cache, entries) for cache in (*caches, queue)]

    set_on_all(keys)
    for _ in range(rounds):
        sets = set_on_all(rng.choices(keys, k=calls))
        wanted = rng.choices(keys, k=4 * calls)
        yield sets + [time_gets(cache, wanted, contents) for cache in caches]


def main(library, tuning, *sizes):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        store = Store(f"{folder}/store.db", library, tuning)
        peer = diskcache.Cache(folder, eviction_policy="none", cull_limit=0,
                               sqlite_cache_size=store.pragma("cache_size"),
                               sqlite_mmap_size=store.pragma("mmap_size"))
        queue = Queue(f"{folder}/queue.db", tuning)
        print(*map(statistics.median, zip(*race([store, peer], queue, *map(int, sizes)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
