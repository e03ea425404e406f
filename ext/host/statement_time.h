/* The wall clock's reading for the statement that is writing, so that its rows share one time. */
#ifndef TTLSTORE_HOST_STATEMENT_TIME_H
#define TTLSTORE_HOST_STATEMENT_TIME_H

#include "host/types.h"

/* Gives the latest reading, in Unix milliseconds. */
int64_t statement_time_ms(const StoreHandle *handle);
/* Reads the clock, for a function call or a scan. UPDATE and DELETE write at their scan's time. */
int64_t statement_time_take(StoreHandle *handle);

/* Reads the clock for a row of an INSERT, unless an earlier row of that statement holds one. */
void statement_time_share(StoreHandle *handle);
/* Holds the reading for the statement's next row. Call it once a row has been written. */
void statement_time_hold(StoreHandle *handle);
void statement_time_release(StoreHandle *handle);

#endif
