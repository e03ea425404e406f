"""The Django backend, by Django's documented rules for a cache."""

import asyncio
import math
import os
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from django.conf import settings
from django.core.cache import CacheKeyWarning
from sqlite_ttlstore.django import TtlStoreCache
from support import InFolder, set_clock

settings.configure()


class Backend(InFolder):
    def open(self, **params):
        backend = TtlStoreCache(Path(self.path), params)
        set_clock(backend.cache, 0)
        return backend

    def test_none_is_not_a_miss(self):
        backend = self.open()
        backend.set("k", None)
        self.assertEqual([backend.get("k", "missed"), backend.get("x", "missed")], [None, "missed"])
        self.assertEqual(backend.get_many(["k", "x"]), {"k": None})
        self.assertEqual([backend.has_key("k"), backend.add("k", 1)], [True, False])
        self.assertIsNone(backend.get_or_set("k", 1))
        self.assertEqual([backend.delete("k"), backend.delete("k")], [True, False])

    def test_timeouts(self):
        backend = self.open(TIMEOUT=20)
        keys = ["set", "added", "many", "touched"]
        for arguments, seconds in [
            ((), 20), ((5,), 5), ((0.5,), 0.5), ((timedelta(hours=1),), 3600), ((None,), math.inf),
            ((0,), 0), ((-1,), 0), ((0.0001,), 0),
        ]:
            with self.subTest(arguments):
                set_clock(backend.cache, 0)
                backend.set_many(dict.fromkeys(keys, "old"), 1)
                backend.delete("added")
                backend.set("set", 1, *arguments)
                self.assertTrue(backend.add("added", 1, *arguments))
                self.assertEqual(backend.set_many({"many": 1}, *arguments), [])
                self.assertTrue(backend.touch("touched", *arguments))
                self.assertFalse(backend.touch("absent", *arguments))
                if seconds > 0:
                    set_clock(backend.cache, min(seconds - 0.001, 10**9))
                    self.assertEqual(list(backend.get_many(keys)), keys)
                if seconds < math.inf:
                    set_clock(backend.cache, seconds)
                    self.assertEqual(backend.get_many(keys), {})

    def test_the_timeout_setting_is_never_misread(self):
        for timeout, seconds in [("60", 60), ("1h", 3600), (timedelta(days=1), 86400), (0.5, 0.5)]:
            backend = self.open(TIMEOUT=timeout)
            backend.set("k", 1)
            self.assertEqual(self.connect().execute("SELECT ttl FROM cache").fetchone(), (seconds,))
        for timeout in ("soon", math.nan):
            self.assertRaisesRegex(Exception, "ttl", self.open(TIMEOUT=timeout).set, "k", 2)
        self.assertEqual(backend.get("k"), 1)

    def test_add_with_no_time_to_live_spares_a_live_key(self):
        backend = self.open()
        backend.set("k", 1)
        self.assertEqual([backend.add("k", 2, 0), backend.get("k")], [False, 1])

    def test_incr_needs_a_live_key_and_keeps_its_deadline(self):
        backend = self.open()
        backend.set_many({"n": 2**63 - 1, "price": Decimal("1.5"), "text": "a"}, 10)
        self.assertEqual([backend.incr("n"), backend.decr("price")], [2**63, Decimal("0.5")])
        self.assertRaises(TypeError, backend.incr, "text")
        set_clock(backend.cache, 10)
        self.assertRaisesRegex(ValueError, "Key 'n' not found", backend.incr, "n")
        self.assertNotIn("n", backend)

    def test_async_increments_are_not_lost(self):
        async def count():
            await asyncio.gather(*(backend.aincr("n") for _ in range(20)))

        backend = self.open()
        backend.set("n", 0)
        asyncio.run(count())
        self.assertEqual(backend.get("n"), 20)

    def test_versions_prefixes_and_names_keep_keys_apart(self):
        backends = [
            self.open(), self.open(VERSION=2), self.open(KEY_PREFIX="p"),
            self.open(OPTIONS={"NAME": "other"}),
        ]
        for number, backend in enumerate(backends):
            backend.set("k", number)
        self.assertEqual([backend.get("k") for backend in backends], [0, 1, 2, 3])
        backends[0].delete_many(["k"], version=2)
        self.assertEqual(backends[0].incr_version("k"), 2)
        self.assertEqual([backend.get("k") for backend in backends], [None, 0, 2, 3])
        backends[0].clear()
        self.assertEqual([backend.get("k") for backend in backends], [None, None, None, 3])

    def test_max_entries_evicts_the_least_recently_used_until_it_is_taken_out(self):
        backend = self.open(TIMEOUT=None, OPTIONS={"MAX_ENTRIES": 2, "CULL_FREQUENCY": 3})
        backend.set_many({"a": 1, "b": 2})
        backend.get("a")
        backend.set("c", 3)
        self.assertEqual(backend.get_many("abc"), {"a": 1, "c": 3})
        self.open().set_many(dict.fromkeys(range(400)))
        self.assertEqual(backend.cache.count(), 402)

    def test_a_value_too_large_is_a_miss_and_no_error(self):
        backend, large = self.open(OPTIONS={"max_bytes": "1KB"}), "x" * 2000
        backend.set_many({"a": "old", "b": "old", "c": "old"})
        backend.set("a", large)
        self.assertEqual(backend.set_many({"b": large, "c": "new"}), ["b"])
        self.assertFalse(backend.add("d", large))
        self.assertEqual(backend.get_many("abcd"), {"c": "new"})

    def test_a_key_that_memcached_would_refuse_gives_djangos_warning(self):
        self.assertWarns(CacheKeyWarning, self.open().set, "a key", 1)

    def test_backends_share_a_connection_that_opens_late_and_stays_open(self):
        first, second = TtlStoreCache(self.path, {}), TtlStoreCache(self.path, {})
        self.assertFalse(os.path.exists(self.path))
        connection = first.cache._db.connection()
        first.close()
        self.assertIs(second.cache._db.connection(), connection)

    def test_bad_settings_are_explained(self):
        self.assertRaisesRegex(Exception, "LOCATION", TtlStoreCache, "", {})
        for options, message in [
            ({"default_ttl": 5}, "TIMEOUT"),
            ({"MAX_ENTRIES": 5, "max_keys": 6}, "not both"),
            ({"MAX_ENTRIES": "many"}, "max_keys must be"),
            ({"CLIENT_CLASS": "x"}, "unknown option.*client_class"),
        ]:
            self.assertRaisesRegex(Exception, f"^ttlstore: .*{message}", self.open, OPTIONS=options)
