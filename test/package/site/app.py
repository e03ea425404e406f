"""A whole Django site in one file. SITE_CACHE holds its cache's settings, as JSON."""

import json
import os
import random

from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.cache import cache_page

VALUE = "x" * 500

settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    CACHES={"default": json.loads(os.environ["SITE_CACHE"])},
    DATABASES={"default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": "site.db",
        "CONN_MAX_AGE": None,
        "OPTIONS": json.loads(os.environ.get("SITE_DATABASE_OPTIONS", "{}")),
    }},
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware"],
    ROOT_URLCONF=__name__,
    SECRET_KEY="only for tests",
    SESSION_ENGINE="django.contrib.sessions.backends.cache",
)


def count(request):
    return JsonResponse({"count": cache.incr("count"), "worker": os.getpid()})


def visit(request):
    request.session["visits"] = request.session.get("visits", 0) + 1
    return JsonResponse({"visits": request.session["visits"]})


def leave(request):
    request.session.flush()
    return JsonResponse({})


@cache_page(600)
def page(request):
    return JsonResponse({"rendering": random.random()})


def fill(request, start, stop):
    cache.set_many({f"key{i}": VALUE for i in range(start, stop)}, 3600)
    return JsonResponse({})


def mix(request, keys, gets, sets):
    for _ in range(gets):
        if cache.get(f"key{random.randrange(keys)}") != VALUE:
            return HttpResponse("a key was lost", status=500)
    for _ in range(sets):
        cache.set(f"key{random.randrange(keys)}", VALUE, 3600)
    return JsonResponse({})


urlpatterns = [
    path("count", count),
    path("visit", visit),
    path("leave", leave),
    path("page", page),
    path("fill/<int:start>/<int:stop>", fill),
    path("mix/<int:keys>/<int:gets>/<int:sets>", mix),
]

application = get_wsgi_application()

# This runs in gunicorn's master, so the workers are forked from a process that has used the cache.
call_command("createcachetable")
cache.set("count", 0, None)
connection.close()
