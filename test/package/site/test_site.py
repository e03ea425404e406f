"""Counters, sessions and the page cache, shared by four workers of two threads each."""

import os
import signal
import unittest
from contextlib import ExitStack
from http.cookiejar import CookieJar

from server import TTLSTORE, WORKERS, serve


class Site(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.site = stack.enter_context(serve(TTLSTORE, "--threads=2"))

    def test_no_increment_is_lost(self):
        counts, workers = [], set()
        while len(workers) < WORKERS and len(counts) < 10_000:
            answers = self.site.get_together("count", 200)
            counts += [answer["count"] for answer in answers]
            workers |= {answer["worker"] for answer in answers}
        self.assertEqual(sorted(counts), list(range(1, len(counts) + 1)))
        self.assertGreaterEqual(len(workers), WORKERS)

    def test_a_page_is_rendered_once(self):
        first = self.site.get("page")
        self.assertEqual(self.site.get_together("page", 40), [first] * 40)
        self.assertNotEqual(self.site.get("page?other"), first)

    def test_a_session_outlives_the_workers_and_ends_on_logout(self):
        def visits(cookies):
            return self.site.get("visit", cookies)["visits"]

        cookies, copied = CookieJar(), CookieJar()
        self.assertEqual([visits(cookies) for _ in range(20)], list(range(1, 21)))
        for worker in self.site.workers():
            os.kill(int(worker), signal.SIGKILL)
        self.assertEqual([visits(cookies), visits(CookieJar())], [21, 1])
        for cookie in cookies:
            copied.set_cookie(cookie)
        self.site.get("leave", cookies)
        self.assertEqual(visits(copied), 1)
