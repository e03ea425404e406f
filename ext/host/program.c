#include "host/program.h"

#include "host/error.h"
#include "host/statement.h"

enum { EXPLAINED_ADDRESS = 0, EXPLAINED_OPCODE = 1, EXPLAINED_P3 = 4 };

/* EXPLAIN lists the statement's own program first, and then each trigger's from address 0 again. */
int program_find(Connection *connection, const char *sql, const char *opcode, bool *found,
                 int *p3) {
  sqlite3_stmt *program = NULL;
  *found = false;
  TRY(statement_prepare(connection, &program, "EXPLAIN %s", sql));
  for (int address = 0; !*found && sqlite3_step(program) == SQLITE_ROW &&
                        sqlite3_column_int(program, EXPLAINED_ADDRESS) == address;
       address++) {
    *found = !sqlite3_stricmp((const char *)sqlite3_column_text(program, EXPLAINED_OPCODE), opcode);
  }
  if (*found && p3) *p3 = sqlite3_column_int(program, EXPLAINED_P3);
  return sqlite3_finalize(program) ? error_from_sqlite(connection) : SQLITE_OK;
}
