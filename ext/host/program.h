/* Looking into the program that SQLite compiles for a statement, for what no interface tells. */
#ifndef TTLSTORE_HOST_PROGRAM_H
#define TTLSTORE_HOST_PROGRAM_H

#include "host/types.h"

/* Looks for an opcode in the statement's own program, which leaves out its triggers. If it is found
 * and `p3` is not NULL, that gets its third operand. */
int program_find(Connection *connection, const char *sql, const char *opcode, bool *found, int *p3);

#endif
