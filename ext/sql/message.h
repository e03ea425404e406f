/* The engine's failures as SQLite's codes, and in words that name the cause and the remedy. */
#ifndef TTLSTORE_STATUS_H
#define TTLSTORE_STATUS_H

#include "host/registry.h"

int status_fail(Link *link, TtlStatus status);
int fail_for_late_option(Connection *connection);

static inline int status_code(Link *link, TtlStatus status) {
  return status ? status_fail(link, status) : SQLITE_OK;
}

#endif
