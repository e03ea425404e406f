"""One Cache among threads and across forks."""

import ctypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor

from sqlite_ttlstore import Cache
from support import InFolder, in_processes


class Sharing(InFolder):
    def test_processes_create_one_file_together(self):
        def count(_):
            cache = Cache(self.path, max_keys=100)
            cache.add("updated", 0)
            for _ in range(50):
                cache.incr("n")
                cache.update("updated", lambda n: n + 1)

        self.assertEqual(in_processes(8, count), [None] * 8)
        self.assertEqual(Cache(self.path).get_many(["n", "updated"]), {"n": 400, "updated": 400})

    def test_threads_lose_nothing_and_see_whole_batches(self):
        cache = Cache(self.path)

        def work(i):
            cache.set_many({"a": i, "b": i})
            return cache.incr("n"), len(set(cache.get_many(["a", "b"]).values()))

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(sorted(pool.map(work, range(400))), [(n + 1, 1) for n in range(400)])

    def test_forks_while_another_thread_writes(self):
        cache, stop = Cache(self.path), threading.Event()

        def write():
            while not stop.wait(0.0001):
                cache.set_many({"a": 1, "b": 2})

        with ThreadPoolExecutor() as pool:
            writer = pool.submit(write)
            try:
                counts = in_processes(6, lambda _: cache.incr("n"))
            finally:
                stop.set()
            writer.result()
        self.assertEqual(sorted(counts), [1, 2, 3, 4, 5, 6])

    def assert_child_keeps_its_commits(self, fork):
        """A parent that closes the file deletes the WAL, unless the child really holds a lock."""
        cache, neighbour = Cache(self.path), Cache(self.path, "neighbour")
        (from_child, to_parent), (from_parent, to_child) = os.pipe(), os.pipe()
        child = fork()
        if child == 0:
            try:
                cache.incr("n")
                os.write(to_parent, b".")
                os.read(from_parent, 1)
                cache.incr("n")
            finally:
                os._exit(0)
        os.close(to_parent)
        os.read(from_child, 1)
        cache.close()
        neighbour.close()
        os.write(to_child, b".")
        os.waitpid(child, 0)
        self.assertEqual(cache.get("n"), 2)

    def test_a_child_keeps_its_commits(self):
        self.assert_child_keeps_its_commits(os.fork)

    def test_a_child_forked_in_c_keeps_its_commits(self):
        self.assert_child_keeps_its_commits(ctypes.PyDLL(None).fork)

    def test_the_applications_connection_is_refused_in_a_child(self):
        cache = Cache(self.connect())
        self.assertIn("across a fork", in_processes(1, lambda _: cache.incr("n"))[0])
        self.assertEqual(cache.incr("n"), 1)
