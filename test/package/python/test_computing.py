"""get_or_set and memoize."""

import functools
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from sqlite_ttlstore import Cache
from support import InFolder, in_processes, set_clock


class Computing(InFolder):
    def setUp(self):
        super().setUp()
        self.cache = Cache(self.path)

    def test_of_many_processes_one_computes_a_missing_value(self):
        def compute():
            time.sleep(0.1)
            return self.cache.incr("computed")

        results = in_processes(6, lambda _: self.cache.get_or_set("k", compute))
        self.assertEqual((results, self.cache.get("computed")), ([1] * 6, 1))

    def test_one_refreshes_a_stale_value_while_the_others_get_it(self):
        def get(compute):
            return self.cache.get_or_set("k", compute, 100, refresh=10)

        set_clock(self.cache, 0)
        get(lambda: "old")
        set_clock(self.cache, 89)
        self.assertEqual(get(self.fail), "old")
        set_clock(self.cache, 91)
        self.assertEqual(get(lambda: ("new", get(self.fail))), ("new", "old"))
        set_clock(self.cache, 150)
        self.assertEqual(get(self.fail), ("new", "old"))

    def test_none_is_a_value(self):
        self.cache.get_or_set("k", lambda: None)
        self.assertIsNone(self.cache.get_or_set("k", self.fail))

    def test_a_failure_gives_up_the_claim(self):
        for compute in (lambda: 1 / 0, threading.Lock):
            self.assertRaises((ZeroDivisionError, TypeError), self.cache.get_or_set, "k", compute)
            connection = self.connect()
            token, = connection.execute("SELECT ttl_claim('k', 'now', 9, 0.1, 'cache')").fetchone()
            self.assertIsNotNone(token)
            self.cache.delete("k")

    def test_another_takes_over_from_a_dead_process(self):
        child = os.fork()
        if child == 0:
            self.cache.get_or_set("k", lambda: os._exit(0), lease=0.2)
        os.waitpid(child, 0)
        self.assertEqual(self.cache.get_or_set("k", lambda: "second"), "second")

    def test_a_result_does_not_undo_a_delete_made_meanwhile(self):
        self.assertIs(self.cache.get_or_set("k", lambda: self.cache.delete("k")), False)
        self.assertNotIn("k", self.cache)

    def test_a_lease_that_is_too_short_is_reported(self):
        with self.assertWarnsRegex(RuntimeWarning, "longer than lease=0.01"):
            self.cache.get_or_set("k", lambda: time.sleep(0.02), lease=0.01)

    def test_a_transaction_does_not_wait_for_a_value_that_it_cannot_see(self):
        connection = self.connect()
        joined = Cache(connection)

        def compute():
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                return joined.get_or_set("k", lambda: "own")

        self.assertEqual(self.cache.get_or_set("k", compute), "own")

    def test_memoize_tells_calls_apart_by_their_arguments_alone(self):
        @self.cache.memoize()
        def call_number(a, b=2, *rest, **named):
            return self.cache.incr("calls")

        word = "word"
        same_calls = [
            [call_number(1), call_number(1, 2), call_number(b=2, a=1)],
            [call_number(1, x=1, y=2), call_number(1, y=2, x=1)],
            [call_number([word, word]), call_number([word, "".join(word)])],
            [call_number(1.0)], [call_number(True)], [call_number("1")], [call_number(1, 2, 3)],
            [call_number({1, 9}), call_number({9, 1})], [call_number(frozenset({1, 9}))],
        ]
        self.assertEqual([set(calls) for calls in same_calls], [{n} for n in range(1, 10)])
        self.assertTrue(self.cache.invalidate(call_number, a=1))
        self.assertEqual([call_number(1), call_number("1")], [10, 6])

    def test_memoize_shares_results_between_runs_but_not_between_scripts(self):
        def run(name, hash_seed):
            script = Path(self.folder, name)
            script.write_text(
                "import sqlite_ttlstore\n"
                f"cache = sqlite_ttlstore.Cache({self.path!r})\n"
                "@cache.memoize()\n"
                "def number(words): return cache.incr('calls')\n"
                "print(number(set('abcdefgh')))\n"
            )
            environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
            return int(subprocess.check_output([sys.executable, script], env=environment))

        self.assertEqual([run("a.py", "1"), run("a.py", "2"), run("b.py", "1")], [1, 1, 2])

    def test_memoize_refuses_what_it_would_get_wrong(self):
        async def coroutine():
            pass

        memoize = self.cache.memoize()
        first, second = (lambda x: 1), (lambda x: 2)
        memoized = memoize(first)
        for call, message in [
            (lambda: memoize(second), "already memoized"),
            (lambda: memoize(functools.partial(first, 1)), "name="),
            (lambda: memoize(coroutine), "cannot await"),
            (lambda: self.cache.memoize(first), "parentheses"),
            (lambda: memoized(threading.Lock()), "cannot be pickled"),
            (lambda: self.cache.invalidate(first, 1), "not memoized"),
        ]:
            self.assertRaisesRegex(Exception, f"^ttlstore: .*{message}", call)
        self.assertEqual([memoized(0), self.cache.memoize(name="second")(second)(0)], [1, 2])
        self.assertEqual(self.cache.delete_prefix("second:"), 1)
