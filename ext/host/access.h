/* The way into the engine: under the right lock, caught up with storage, and never twice at once.
 */
#ifndef TTLSTORE_ACCESS_H
#define TTLSTORE_ACCESS_H

#include "host/registry.h"

/* Surround engine calls, once the database is locked. access_enter() catches up with other
 * connections, and access_resume() only with what this one has done since. After either succeeds,
 * access_leave() must follow; it returns `code`. */
int access_enter(Link *link);
int access_resume(Link *link);
int access_leave(Link *link, int code);

/* Before a commit, lets a memory store see a rollback that went back past its enrolment. */
int access_before_commit(Link *link);

typedef int Reading(Link *link, void *state);

/* Runs `read` inside the engine from a function, taking the lock as needed. If `repeatable`, it may
 * be run with no lock, and then again. */
int access_read(Link *link, Reading *read, void *state, bool repeatable);

/* Inside the engine, with the link enrolled. On the wall clock this fills in the request's time. */
int access_write(Link *link, TtlRequest *request, TtlResult *result);

#endif
