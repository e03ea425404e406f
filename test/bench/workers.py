"""The workload of workers.c, through sqlite_ttlstore.Cache and through diskcache.

It prints each side's seconds for a request, and then the most memory that SQLite had allocated in
one of each side's processes.
"""

import ctypes
import itertools
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import _sqlite3
import diskcache
import sqlite_ttlstore

WORKERS = 4
VALUE_BYTES = 273
SHARE_OF_SETS = 0.1
ZIPF_EXPONENT = 0.99
DAY = 86400
FILL_BATCH = 10000
READ_BACK_KEYS = 500


class Side:
    def __init__(self, folder):
        self.folder = folder


class Ours(Side):
    def open(self):
        return sqlite_ttlstore.Cache(f"{self.folder}/store.db")

    def fill(self, cache, values, ttl):
        cache.set_many(values, ttl)


class Diskcache(Side):
    def open(self):
        # The store has no size limit, so diskcache is spared the work of keeping one.
        return diskcache.Cache(self.folder, eviction_policy="none", cull_limit=0)

    def fill(self, cache, values, ttl):
        with cache.transact():
            for key, value in values.items():
                cache.set(key, value, ttl)


def key_of(rank):
    """The multiplier is odd, so it scatters the keys and keeps them distinct."""
    return f"{rank * 0x9E3779B97F4A7C15 % 2**64:016x}"


def new_value(key, rng):
    return key.encode() + rng.randbytes(VALUE_BYTES - len(key))


def fill(side, keys):
    rng = random.Random(1)
    with side.open() as cache:
        for first in range(0, keys, FILL_BATCH):
            batch = map(key_of, range(first, min(first + FILL_BATCH, keys)))
            side.fill(cache, {key: new_value(key, rng) for key in batch}, DAY + rng.randrange(DAY))


def deal(ranks, rng):
    """Return each worker's requests, and the last value of each key that they set.

    A request is a key, a value to set or None, and a ttl. Each key has one writer.
    """
    plans, written = [[] for _ in range(WORKERS)], {}
    for position, rank in enumerate(ranks):
        key = key_of(rank)
        if rng.random() < SHARE_OF_SETS:
            written[key] = new_value(key, rng)
            plans[rank % WORKERS].append((key, written[key], DAY + rng.randrange(DAY)))
        else:
            plans[position % WORKERS].append((key, None, None))
    return plans, written


def work(side, plan, everyone_ready):
    """Return when the work began and ended, and the most memory that SQLite held for it."""
    highwater = ctypes.CDLL(getattr(_sqlite3, "__file__", None)).sqlite3_memory_highwater
    highwater.restype = ctypes.c_int64
    highwater(True)
    answers = []
    everyone_ready.wait()
    start = time.monotonic()
    with side.open() as cache:
        for key, value, ttl in plan:
            if value is None:
                answers.append(cache.get(key))
            else:
                cache.set(key, value, ttl)
    end = time.monotonic()
    check_gets(plan, iter(answers))
    return start, end, highwater(False)


def check_gets(plan, answers):
    """A get must find a value of its key, and the latest if this worker has written one."""
    own = {}
    for key, value, _ in plan:
        if value is not None:
            own[key] = value
            continue
        answer = next(answers) or b""
        is_of_key = len(answer) == VALUE_BYTES and answer.startswith(key.encode())
        if not is_of_key or answer != own.get(key, answer):
            raise ValueError(f"wrong answer for {key}")


def live_once(side, plans, written):
    """Return the seconds for each request, and the memory of the largest process."""
    with multiprocessing.Manager() as manager, ProcessPoolExecutor(WORKERS) as pool:
        barrier = manager.Barrier(WORKERS)
        starts, ends, sizes = zip(*pool.map(work, [side] * WORKERS, plans, [barrier] * WORKERS))
    with side.open() as cache:
        for key in itertools.islice(written, READ_BACK_KEYS):
            if cache.get(key) != written[key]:
                raise ValueError(f"wrong answer for {key}, after the workers have finished")
    return (max(ends) - min(starts)) / sum(map(len, plans)), max(sizes)


def main(scratch, keys, requests, rounds):
    rng = random.Random(2)
    weights = list(itertools.accumulate((rank + 1) ** -ZIPF_EXPONENT for rank in range(keys)))
    # Popularity has nothing to do with the order in which the keys were written.
    ranks = rng.sample(range(keys), keys)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        results = {Ours(folder): [], Diskcache(folder): []}
        with ProcessPoolExecutor(len(results)) as pool:
            list(pool.map(fill, results, itertools.repeat(keys)))
        for _ in range(rounds):
            plans, written = deal(rng.choices(ranks, cum_weights=weights, k=requests), rng)
            for side, lives in results.items():
                lives.append(live_once(side, plans, written))
    print(*(statistics.mean(seconds for seconds, _ in lives) for lives in results.values()))
    print(*(max(size for _, size in lives) for lives in results.values()))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
