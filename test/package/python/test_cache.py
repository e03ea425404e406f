"""Cache in one thread: values, times, bad input, and the application's connection."""

import enum
import json
import math
import os
import pathlib
import random
import sqlite3
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from sqlite_ttlstore import Cache, TooLargeError
from support import START, InFolder, set_clock

NAN = math.nan


class Colour(enum.IntEnum):
    RED = 1


class OnFile(InFolder):
    def open(self, **options):
        return Cache(self.path, **options)

    def setUp(self):
        super().setUp()
        self.cache = self.open()
        set_clock(self.cache, 0)

    def assert_dies_at(self, key, seconds):
        set_clock(self.cache, seconds - 0.001)
        self.assertIn(key, self.cache)
        set_clock(self.cache, seconds)
        self.assertNotIn(key, self.cache)
        set_clock(self.cache, 0)

    def test_values_come_back_with_their_types(self):
        for value in [
            None, True, 0, 2**63 - 1, 2**63, -(2**63) - 1, 1.0, -0.0, math.inf, NAN, "", "é\0x",
            "\ud800", "5", b"", b"\x80\x05N.", bytearray(b"a"), Colour.RED, Decimal("1.10"),
            date(2030, 1, 1), {"a": [1, (2,)]}, "x" * 100_000,
        ]:
            self.cache.set("k", value)
            self.assertEqual(repr(self.cache.get("k", "missed")), repr(value))

    def test_keys_of_different_types_are_different(self):
        items = {1: "int", "1": "str", b"1": "bytes", 1.5: "float", "": None, "'); --": "quote"}
        self.cache.set_many(items)
        self.assertEqual(self.cache.get_many([*items, "absent"]), items)
        self.assertEqual(self.cache.count(), len(items))
        self.assertEqual(self.cache.delete_many([1, b"1", "absent"]), 2)
        self.assertEqual(self.cache.get("1"), "str")

    def test_every_way_to_give_a_lifetime(self):
        deadline = datetime.fromtimestamp(START + 90, timezone(timedelta(hours=-7)))
        for lifetime in [
            {"ttl": 90}, {"ttl": 90.0}, {"ttl": "1m 30s"}, {"ttl": timedelta(minutes=1.5)},
            {"expires": deadline}, {"expires": START + 90}, {"expires": deadline.isoformat()},
        ]:
            with self.subTest(lifetime):
                self.cache.delete("added")
                self.cache.set("set", 1, **lifetime)
                self.cache.add("added", 1, **lifetime)
                self.cache.set_many({"many": 1}, **lifetime)
                self.cache.set("renewed", 1)
                self.assertTrue(self.cache.renew("renewed", **lifetime))
                for key in ("set", "added", "many", "renewed"):
                    self.assert_dies_at(key, 90)

    def test_a_past_deadline_leaves_the_key_absent(self):
        self.cache.set("k", "old")
        self.cache.set("k", "new", expires=START - 1)
        self.assertNotIn("k", self.cache)

    def test_add_sets_only_a_key_that_is_not_live(self):
        self.assertEqual([self.cache.add("k", None, 10), self.cache.add("k", 2)], [True, False])
        set_clock(self.cache, 10)
        self.assertTrue(self.cache.add("k", 3))
        self.assertEqual(self.cache.get("k"), 3)

    def test_renew_and_persist_do_not_revive(self):
        self.cache.set_many({"renewed": 1, "kept": 1, "dead": 1}, 10)
        set_clock(self.cache, 5)
        self.assertEqual([self.cache.renew("renewed"), self.cache.persist("kept")], [True, True])
        self.assert_dies_at("renewed", 15)
        set_clock(self.cache, 1000)
        attempts = self.cache.renew("dead"), self.cache.renew("dead", 5), self.cache.persist("dead")
        self.assertEqual(attempts, (False, False, False))
        self.assertEqual(self.cache.get_many(["renewed", "kept", "dead"]), {"kept": 1})

    def test_incr_and_update_keep_the_deadline(self):
        self.assertEqual(self.cache.incr("n", ttl=10), 1)
        set_clock(self.cache, 9)
        self.assertEqual(self.cache.incr("n", 4, ttl=10), 5)
        self.assertEqual(self.cache.update("n", lambda n: [n]), [5])
        self.assert_dies_at("n", 10)
        self.assertRaises(KeyError, self.cache.update, "absent", str)

    def test_update_starts_again_after_another_write(self):
        def change(n):
            if n == 1:
                self.cache.set("n", 10)
            return n + 1

        self.cache.set("n", 1)
        self.assertEqual(self.cache.update("n", change), 11)

    def test_take_gives_a_value_once(self):
        self.cache.set("k", None)
        self.assertEqual([self.cache.take("k", "gone") for _ in "12"], [None, "gone"])

    def test_delete_prefix_agrees_with_startswith(self):
        rng = random.Random(1)

        def text(longest):
            return "".join(rng.choices("aA_%*[é\0\ud7ff\U0010ffff", k=rng.randint(0, longest)))

        for _ in range(60):
            keys, prefix = {text(3) for _ in range(100)} | {1, b"a"}, text(2)
            doomed = {key for key in keys if isinstance(key, str) and key.startswith(prefix)}
            self.cache.clear()
            self.cache.set_many(dict.fromkeys(keys))
            self.assertEqual(self.cache.delete_prefix(prefix), len(doomed), ascii(prefix))
            self.assertEqual(set(self.cache.get_many(keys)), keys - doomed)

    def test_tags_group_keys(self):
        self.cache.set("set", 1, tag="t")
        self.cache.add("added", 1, tag="t")
        self.cache.set_many({"many": 1, "untagged": 1}, tag="t")
        self.cache.get_or_set("computed", int, tag="t")
        self.cache.memoize(tag="t")(lambda: 1)()
        self.cache.set("untagged", 2)
        self.cache.set("other", 1, tag=7)
        self.cache.incr("set")
        self.cache.renew("added", 5)
        self.assertRaises(ValueError, self.cache.set, "other", 2, tag=NAN)
        self.assertRaises(TypeError, self.cache.delete_tag, None)
        self.assertEqual(self.cache.delete_tag("t"), 5)
        self.assertEqual(self.cache.get_many(["untagged", "other"]), {"untagged": 2, "other": 1})

    def test_default_ttl_stands_in_for_none(self):
        self.open(default_ttl=timedelta(seconds=20))
        self.cache.set("set", 1)
        self.cache.get_or_set("computed", int)
        self.assert_dies_at("set", 20)
        self.assert_dies_at("computed", 20)

    def test_cache_size_is_the_connections(self):
        cache = self.open(cache_size="8MB")
        cache.close()
        self.assertEqual(cache._db.select("SELECT ttl_cache_size()", ()), 8 << 20)

    def test_bad_input_is_explained_and_changes_nothing(self):
        cache = self.cache
        cache.set("k", "old", 10)
        for call, message in [
            (lambda: cache.set("k", 1, NAN), "ttl cannot be NaN"),
            (lambda: cache.set("k", 1, expires=NAN), "expires cannot be NaN"),
            (lambda: cache.add("new", 1, NAN), "NaN"),
            (lambda: cache.incr("new", 1, NAN), "NaN"),
            (lambda: cache.renew("k", NAN), "NaN"),
            (lambda: cache.set_many({"k": 1}, NAN), "NaN"),
            (lambda: cache.get_or_set("new", int, NAN), "NaN"),
            (lambda: cache.get_or_set("new", int, refresh=NAN), "refresh cannot be NaN"),
            (lambda: cache.get_or_set("new", int, "soon"), "positive duration"),
            (lambda: cache.get_or_set("new", 5), "a function to call"),
            (lambda: cache.get(NAN), "a key cannot be NaN"),
            (lambda: cache.get(("a", 1)), "a key must be"),
            (lambda: cache.set_many({"k": 1, None: 2}), "a key must be"),
            (lambda: cache.set("k", 1, 0), "positive duration"),
            (lambda: cache.set("k", 1, timedelta(days=-1)), "positive duration"),
            (lambda: cache.set("k", 1, math.inf), "positive duration"),
            (lambda: cache.set("k", 1, True), "must be seconds"),
            (lambda: cache.set("k", 1, datetime.now()), "as expires="),
            (lambda: cache.set("k", 1, expires=timedelta(1)), "as ttl="),
            (lambda: cache.set("k", 1, expires=datetime(2040, 1, 1)), "no time zone"),
            (lambda: cache.set("k", 1, 5, expires=START + 5), "not both"),
            (lambda: cache.set("k" * 70_000, 1), "key is too big"),
            (lambda: cache.incr("k"), "integer"),
            (lambda: cache.incr("new", 0.5), "delta must be an int"),
            (lambda: cache.delete_many("k"), "list of keys"),
            (lambda: cache.delete_many(["k", None]), "a key must be"),
            (lambda: cache.delete_prefix(None), "prefix must be str"),
            (lambda: self.open(max_keys=NAN), "max_keys cannot be NaN"),
            (lambda: self.open(max_bytes=1, max_kyes=1), "unknown option.*max_kyes"),
            (lambda: self.open(max_bytes="1), x(2"), "max_bytes must be"),
            (lambda: self.open(clock="manual"), "wall clock"),
        ]:
            with self.subTest(message):
                self.assertRaisesRegex(Exception, f"^ttlstore: .*{message}", call)
                self.assertEqual((cache.get("k"), cache.count()), ("old", 1))
                self.assert_dies_at("k", 10)

    def test_a_value_too_large_does_not_leave_the_old_one(self):
        self.open(max_bytes="1KB")
        large = "x" * 2000
        self.cache.set_many({"a": 1, "b": 1, "c": 1, "stale": 1, "other": 1}, 10)
        self.assertRaises(TooLargeError, self.cache.set, "a", large)
        self.assertRaises(TooLargeError, self.cache.set_many, {"b": 2, "c": large})
        self.assertEqual(self.cache.get_or_set("stale", lambda: large, refresh=20), large)
        self.assertEqual(self.cache.get_many(["a", "b", "c", "stale", "other"]), {"other": 1})

    def test_options_change_an_existing_store_only_when_given(self):
        self.open(max_keys=2)
        self.open().set_many({"a": 1, "b": 2, "c": 3})
        self.assertEqual(self.cache.count(), 2)
        self.open(max_keys=None).set_many({"a": 1, "b": 2, "c": 3})
        self.assertEqual(self.cache.count(), 3)

    def test_any_text_names_a_store(self):
        names = ["select", "a.b", "temp.x", 'a"; DROP TABLE cache; --', "é ?"]
        for name in names:
            self.open(name=name).set("k", name)
        self.assertEqual([self.open(name=name).get("k") for name in names], names)
        self.assertEqual(self.cache.count(), 0)


class OnConnection(OnFile):
    """All of the above again, on a connection with an application's own settings."""

    def setUp(self):
        self.connection = None
        super().setUp()

    def open(self, **options):
        if not self.connection:
            self.connection = self.connect()
            self.connection.execute("PRAGMA synchronous = OFF")
            self.connection.row_factory = lambda cursor, row: {"row": row}
            self.connection.text_factory = bytes
        return Cache(self.connection, **options)

    def test_a_call_outside_a_transaction_commits(self):
        self.cache.set("k", 1)
        self.assertRaises(sqlite3.Error, self.cache.set, "k", 2, 0)
        self.assertFalse(self.connection.in_transaction)
        self.assertEqual(self.connect().execute("SELECT value FROM cache").fetchall(), [(1,)])

    def test_calls_join_the_open_transaction(self):
        self.connection.execute("CREATE TABLE orders(id)")
        self.cache.set("token", 1)
        for end, expected in [("ROLLBACK", {"token": 1}), ("COMMIT", {"a": 1, "n": 1, "c": 0})]:
            self.connection.execute("INSERT INTO orders VALUES (1)")
            self.cache.take("token")
            self.cache.set_many({"a": 1})
            self.cache.incr("n")
            self.cache.get_or_set("c", int)
            self.assertRaises(TypeError, self.cache.delete_many, ["a", None])
            self.connection.execute(end)
            self.assertEqual(self.cache.get_many(["token", "a", "n", "c"]), expected)

    def test_the_connection_keeps_its_settings(self):
        connection = self.connect(timeout=1, isolation_level="EXCLUSIVE")

        def settings():
            pragmas = ("journal_mode", "synchronous", "busy_timeout", "cache_size", "mmap_size")
            values = [connection.execute(f"PRAGMA {name}").fetchone() for name in pragmas]
            return values, connection.isolation_level

        before = settings()
        with Cache(connection, max_keys=5) as cache:
            cache.set("k", 1)
        self.assertEqual(settings(), before)
        self.assertIs(self.connection.text_factory, bytes)


class Opening(InFolder):
    def test_a_new_file_is_private_and_in_wal_mode(self):
        cache = Cache(pathlib.Path(self.path))
        cache.set("k", 1)
        modes = {file.stat().st_mode & 0o777 for file in os.scandir(self.folder)}
        self.assertEqual(modes, {0o600})
        self.assertEqual(self.connect().execute("PRAGMA journal_mode").fetchone(), ("wal",))
        stats = json.loads(self.connect().execute("SELECT ttl_stats('cache')").fetchone()[0])
        self.assertEqual(stats["options"]["history"], "none")

    def test_an_existing_file_keeps_its_mode(self):
        pathlib.Path(self.path).touch()
        os.chmod(self.path, 0o660)
        Cache(self.path).close()
        self.assertEqual(os.stat(self.path).st_mode & 0o777, 0o660)

    def test_a_relative_path_survives_a_change_of_folder(self):
        cache = Cache(os.path.relpath(self.path))
        cache.set("k", 1)
        cache.close()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.assertEqual(cache.get("k"), 1)

    def test_memory_makes_no_file(self):
        cache = Cache(":memory:")
        self.assertEqual((cache.incr("n"), os.path.exists(":memory:")), (1, False))

    def test_a_bad_place_is_explained_and_left_alone(self):
        notes = pathlib.Path(self.folder, "notes.txt")
        notes.write_text("not a database " * 20)
        connection = self.connect()
        connection.executescript("""
            CREATE TABLE plain(key, value); INSERT INTO plain VALUES (1, 2);
            CREATE VIRTUAL TABLE manual USING ttlstore""")
        for arguments, message in [
            ([self.folder], "is a folder"),
            ([f"{self.folder}/absent/cache.db"], "the folder of .*absent.* does not exist"),
            ([notes], "notes.txt: file is not a database"),
            ([""], "path of a file"),
            (["sqlite:///cache.db"], "path of a file"),
            ([None], "a path or a sqlite3 connection"),
            ([connection, "plain"], "plain"),
            ([connection, "manual"], "clock"),
        ]:
            with self.subTest(message):
                self.assertRaisesRegex(Exception, f"^ttlstore: .*{message}", Cache, *arguments)
        self.assertEqual(notes.read_text(), "not a database " * 20)
        self.assertEqual(connection.execute("SELECT * FROM plain").fetchall(), [(1, 2)])
