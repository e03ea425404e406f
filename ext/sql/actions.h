/* What the functions do that are not plain writes, once their store is found. */
#ifndef TTLSTORE_ACTIONS_H
#define TTLSTORE_ACTIONS_H

#include "sql/call.h"

int run_get(Call *call);
int run_get_at(Call *call);
int run_count(Call *call);
int run_stats(Call *call);
int run_check(Call *call);
int run_claim(Call *call);
int run_reaper(Call *call);

int set_test_clock(Connection *connection, sqlite3_value *seconds);

#endif
