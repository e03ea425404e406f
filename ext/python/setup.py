"""Compiles the amalgamation into the package. A source distribution carries it ready made."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

AMALGAMATION = Path("amalgamation").resolve()
FLAGS = ["-shared", "-fPIC", "-fvisibility=hidden", "-pthread"]
if sys.platform != "darwin":
    FLAGS.append("-Wl,-z,nodelete")  # Keeps loading cheap with a connection for each request.


def platform_tag(package: Path) -> str:
    """The library needs only libc, so the newest glibc symbol in it decides its manylinux tag."""
    platform = sysconfig.get_platform()
    minors = re.findall(rb"GLIBC_2\.(\d+)", (package / "ttlstore.so").read_bytes())
    if not minors:
        return platform
    # pip knows no tag older than 2.17 on most processors.
    return platform.replace("linux", f"manylinux_2_{max(17, *map(int, minors))}")


class BuildWithLibrary(build_py):
    """The library is SQLite's extension, not Python's, so one wheel serves every Python 3."""

    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "sqlite_ttlstore")
        compiler = shlex.split(f"{os.getenv('CC', 'cc')} -O2 {os.getenv('CFLAGS', '')}")
        files = ["-o", str(package / "ttlstore.so"), str(AMALGAMATION / "ttlstore.c")]
        subprocess.run([*compiler, *FLAGS, *files], check=True)
        self.copy_file(str(AMALGAMATION / "xxhash-license.txt"), str(package))
        self.distribution.get_command_obj("bdist_wheel").plat_name = platform_tag(package)


if Path("../package.mk").exists():
    subprocess.run(["make", "-C", "../..", "amalgamation", "BUILD=ext/python"], check=True)

header = (AMALGAMATION / "ttlstore.h").read_text()
setup(
    version=re.findall(r'define TTLSTORE_VERSION "(.*)"', header)[0],
    cmdclass={"build_py": BuildWithLibrary},
    options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}},
)
