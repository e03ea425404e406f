/*
 * Writing calls, whether from a function or from the `op` column. Both become the same request, so
 * each argument is read in one place.
 */
#ifndef TTLSTORE_CALL_H
#define TTLSTORE_CALL_H

#include "link.h"

typedef enum {
  ARG_END,
  ARG_KEY,
  ARG_VALUE,
  ARG_NOW,
  ARG_TTL,
  ARG_EXPIRES,
  ARG_DELTA,
  ARG_LEASE,
  ARG_WINDOW,
  ARG_TOKEN,
  ARG_BACKUP_TIME,
  ARG_BUDGET,
  ARG_NAME,
  ARG_TIMESTAMP,
  ARG_INTERVAL,
  ARG_SECONDS,
  ARG_STORE,
  ROLES
} Role;

/* A call travels to xUpdate as an SQL pointer of this type. */
#define CALL_POINTER "ttlstore call"

typedef struct {
  TtlOp op;
  sqlite3_value *arguments[ROLES]; /* NULL where left out */
  sqlite3_context *context;        /* gets the result; NULL for a statement */
  Link *link;
  bool bad_argument;
  bool arrived; /* at xUpdate */
} Call;

const char *role_name(Role role);

/* Inside the engine. `options` is room for those of a TTL_CONFIGURE. */
int call_to_request(Call *call, TtlRequest *request, TtlOptions *options);
/* Does the call on an enrolled link. */
int call_run(Call *call);
/* Does a function's call, through an INSERT unless the link is already in an open transaction. */
int call_submit(Call *call);

#endif
