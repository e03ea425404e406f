"""The peers' backends, made to keep their connections as ours does."""

import functools

import diskcache
from django.core.cache.backends.redis import RedisCache


class Diskcache(diskcache.DjangoCache):
    def close(self, **kwargs):
        """diskcache would reopen all of its files for each request."""


class Valkey(RedisCache):
    @functools.cached_property
    def _cache(self):
        """Django would make a client for each call, which costs more than the call."""
        cache = super()._cache
        client = cache.get_client(write=True)
        cache.get_client = lambda key=None, write=False: client
        return cache
