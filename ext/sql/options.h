/* A store's options, from CREATE VIRTUAL TABLE and ttl_config. */
#ifndef TTLSTORE_SQL_OPTIONS_H
#define TTLSTORE_SQL_OPTIONS_H

#include "host/types.h"

/* Reads arguments of the form name=value, with defaults for the rest. */
int options_parse(Connection *connection, int count, const char *const *arguments,
                  TtlOptions *options);
/* Changes one option, and leaves the others as they are. */
int options_set(Connection *connection, TtlOptions *options, const TtlValue *name,
                const TtlValue *value);

#endif
