"""Starts and stops the site, under gunicorn on loopback, with its files in a new folder."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib import request

WORKERS = 4
TTLSTORE = {"BACKEND": "sqlite_ttlstore.django.TtlStoreCache", "LOCATION": "cache.db"}


@contextmanager
def running(command, **arguments):
    with subprocess.Popen(command, **arguments) as process:
        try:
            yield process
        finally:
            process.terminate()


class Site:
    def __init__(self, url, master, folder):
        self.url, self.master, self.folder = url, master, Path(folder)

    def get(self, path, cookies=None):
        # build_opener() would load the system's certificates, which takes longer than a request.
        opener = request.OpenerDirector()
        for handler in (
            request.HTTPHandler(), request.HTTPCookieProcessor(cookies),
            request.HTTPErrorProcessor(), request.HTTPDefaultErrorHandler(),
        ):
            opener.add_handler(handler)
        with opener.open(f"{self.url}/{path}", timeout=60) as response:
            return json.load(response)

    def get_together(self, path, times):
        with ThreadPoolExecutor(2 * WORKERS) as pool:
            return list(pool.map(self.get, [path] * times))

    def workers(self):
        return subprocess.check_output(["pgrep", "-P", str(self.master.pid)], text=True).split()


@contextmanager
def serve(cache, *options, **environment):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
            command = [
                sys.executable, "-m", "gunicorn", "--preload", f"--workers={WORKERS}",
                f"--bind=fd://{descriptor}", f"--pythonpath={Path(__file__).resolve().parent}",
                "--log-level=warning", *options, "app",
            ]
            environment.update(os.environ, SITE_CACHE=json.dumps(cache))
            with running(command, cwd=folder, env=environment, pass_fds=[descriptor]) as master:
                listener.close()  # Requests then fail at once if gunicorn does not start.
                yield Site(url, master, folder)
