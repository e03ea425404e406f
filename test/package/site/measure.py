"""Prints the tables of doc/python.md, and fails if an increment is lost or memory grows."""

import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import diskcache
from server import TTLSTORE, WORKERS, running, serve
from sqlite_ttlstore import Cache

KEYS = 10_000
ROUNDS = 3
INCREMENTS = 2000
LOADS = {"10 gets": f"mix/{KEYS}/10/0", "10 gets, 1 set": f"mix/{KEYS}/10/1", "a session": "visit"}
# Even the smaller store is more than a connection keeps in memory.
GROWING_KEYS = (100_000, 1_000_000)
MOST_GROWTH = 1.25

# DatabaseCache gets the pragmas that the other two files have, and never culls.
DATABASE_OPTIONS = {
    "init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL",
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
}


def table(heading, rows):
    for row in [heading, ["---"] + ["--:"] * (len(heading) - 1), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)


def microseconds(call, arguments):
    start = time.perf_counter()
    for each in arguments:
        call(*each)
    return (time.perf_counter() - start) * 1e6 / len(arguments)


def measure_calls(folder):
    caches = Cache(f"{folder}/calls.db"), diskcache.Cache(folder, eviction_policy="none")
    rng, rows = random.Random(1), []
    keys = [f"user:{number}" for number in range(KEYS)]
    for kind, value in {"text": "x" * 100, "a dict": {"id": 7, "roles": ["a", "b"]}}.items():
        for method, extra in {"set": (value, 3600), "get": ()}.items():
            rounds = []
            for _ in range(7):
                calls = [(key, *extra) for key in rng.sample(keys, KEYS)]
                rounds.append([microseconds(getattr(cache, method), calls) for cache in caches])
            ours, theirs = map(median, zip(*rounds))
            rows.append([f"{method} {kind}", f"{ours:.1f} µs", f"{theirs:.1f} µs",
                         f"{theirs / ours:.1f}x"])
        assert all(cache.get(key) == value for cache in caches for key in keys)
    table(["call", "`Cache`", "diskcache", "ratio"], rows)


def start_valkey(stack, folder):
    address = f"{folder}/valkey.sock"
    command = [Path(sys.base_prefix, "bin/valkey-server"), "--port", "0", "--unixsocket", address]
    stack.enter_context(running([*command, "--save", ""], cwd=folder, stdout=subprocess.DEVNULL))
    for _ in range(200):
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(address) == 0:
                return f"unix://{address}"
        time.sleep(0.05)
    sys.exit("Valkey did not start")


def fill(site, start, stop):
    for first in range(start, stop, KEYS):
        site.get(f"fill/{first}/{first + KEYS}")


def requests_a_second(site, path, seconds=1):
    command = ["wrk", "-t1", f"-c{2 * WORKERS}", f"-d{seconds}", f"{site.url}/{path}"]
    output = subprocess.check_output(command, text=True)
    if "Non-2xx" in output:
        sys.exit(f"some requests failed:\n{output}")
    return float(re.search(r"Requests/sec:\s*(\S+)", output)[1])


def lost_increments(site):
    site.get_together("count", INCREMENTS)
    return INCREMENTS + 1 - site.get("count")["count"]


def measure_sites(folder):
    with ExitStack() as stack:
        caches = {
            "ttlstore": TTLSTORE,
            "`DatabaseCache`": {
                "BACKEND": "django.core.cache.backends.db.DatabaseCache",
                "LOCATION": "cache",
                "OPTIONS": {"MAX_ENTRIES": 10**9},
            },
            "diskcache": {
                "BACKEND": "peers.Diskcache",
                "LOCATION": "cache",
                "DATABASE_TIMEOUT": 30,  # By default it drops a write after 10 ms.
                "OPTIONS": {"eviction_policy": "none"},
            },
            "Valkey": {
                "BACKEND": "peers.Valkey",
                "LOCATION": start_valkey(stack, folder),
            },
        }
        sites = [
            stack.enter_context(serve(cache, SITE_DATABASE_OPTIONS=json.dumps(DATABASE_OPTIONS)))
            for cache in caches.values()
        ]
        for site in sites:
            fill(site, 0, KEYS)
        lost, rows = [lost_increments(site) for site in sites], []
        for load, path in LOADS.items():
            rounds = [[requests_a_second(site, path) for site in sites] for _ in range(ROUNDS)]
            ours, *peers = map(median, zip(*rounds))
            rows.append([load, f"{ours:,.0f}", *(f"{p:,.0f} ({ours / p:.1f}x)" for p in peers)])
        rows.append([f"increments lost of {INCREMENTS:,}", *map(str, lost)])
        table(["requests a second", *caches], rows)
    return lost[0] == 0


def resident_mb(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def measure_memory():
    rows, largest, filled = [], [], 0
    with serve(TTLSTORE) as site:
        for keys in GROWING_KEYS:
            fill(site, filled, keys)
            filled = keys
            site.get_together(f"mix/{keys}/5000/5", 100)
            largest.append(max(map(resident_mb, site.workers())))
            file_mb = (site.folder / "cache.db").stat().st_size / 2**20
            rows.append([f"{keys:,}", f"{file_mb:.0f} MB", f"{largest[-1]:.0f} MB"])
    table(["keys", "file", "largest worker"], rows)
    return largest[1] <= MOST_GROWTH * largest[0]


def main():
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start\n")
    with tempfile.TemporaryDirectory() as folder:
        measure_calls(folder)
        if not measure_sites(folder):
            sys.exit("increments were lost")
    if not measure_memory():
        sys.exit("the workers' memory grew with the store")


if __name__ == "__main__":
    main()
