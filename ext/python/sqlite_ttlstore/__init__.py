"""ttlstore, an expiring key-value store inside SQLite: its loader, and a cache built on it."""

from importlib.metadata import version

from ._cache import Cache, TooLargeError
from ._library import load, loadable_path

__all__ = ["Cache", "TooLargeError", "__version__", "load", "loadable_path"]
__version__ = version("sqlite-ttlstore")
