/* A function's arguments: matching a call to them, and showing the right call after a wrong one. */
#ifndef TTLSTORE_SQL_SIGNATURE_H
#define TTLSTORE_SQL_SIGNATURE_H

#include "sql/call.h"

#define MOST_ARGUMENTS 6

typedef struct {
  const char *name;
  int (*run)(Call *call);
  int flags;
  TtlOp op;
  int required;
  Role roles[MOST_ARGUMENTS + 1];
} SqlFunction;

int signature_assign_arguments(Connection *connection, const SqlFunction *function, Call *call,
                               int argc, sqlite3_value **argv);
/* Adds to the connection's message. */
void signature_explain_call(Connection *connection, const SqlFunction *function, int argc,
                            sqlite3_value **argv);

#endif
