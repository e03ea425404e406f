/*
 * Writing calls, whether from a function or from the `op` column. Both become the same request, so
 * each argument is read in one place.
 */
#ifndef TTLSTORE_SQL_CALL_H
#define TTLSTORE_SQL_CALL_H

#include "host/types.h"

typedef enum {
  ARG_END,
  ARG_KEY,
  ARG_VALUE,
  ARG_NOW,
  ARG_TTL,
  ARG_EXPIRES,
  ARG_TAG,
  ARG_DELTA,
  ARG_LEASE,
  ARG_WINDOW,
  ARG_TOKEN,
  ARG_BACKUP_TIME,
  ARG_BUDGET,
  ARG_NAME,
  ARG_TIMESTAMP,
  ARG_TIME,
  ARG_INTERVAL,
  ARG_SECONDS,
  ARG_STORE,
  ROLES
} Role;

/* A call travels to xUpdate as an SQL pointer of this type. */
#define CALL_POINTER "ttlstore call"

typedef struct {
  TtlOp op;
  sqlite3_value *arguments[ROLES]; /* An argument that was left out is NULL. */
  sqlite3_context *context;        /* This gets the result. It is NULL for an INSERT. */
  StoreHandle *handle;
  bool bad_argument;
  bool arrived; /* The call has reached xUpdate. */
} Call;

const char *call_role_name(Role role);

/* Call this after access_enter(). A TTL_CONFIGURE request will point at `options`. */
int call_to_request(Call *call, TtlRequest *request, TtlOptions *options);
/* Does the call on a handle that has joined the transaction. */
int call_run(Call *call);
/* Does a function's call, through an INSERT unless the handle is already in an open transaction. */
int call_submit(Call *call);

#endif
