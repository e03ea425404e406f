/* The engine's failures as SQLite's codes, and in words that name the cause and the remedy. */
#ifndef TTLSTORE_SQL_MESSAGE_H
#define TTLSTORE_SQL_MESSAGE_H

#include "host/types.h"

/* Turns the engine's status into a result code, and sets the message if it is a failure. */
int message_check(StoreHandle *handle, TtlStatus status);
int message_refuse_late_option(Connection *connection);

#endif
