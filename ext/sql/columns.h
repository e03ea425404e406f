/* What the tables' columns mean, and the two hidden ones that carry state. */
#ifndef TTLSTORE_SQL_COLUMNS_H
#define TTLSTORE_SQL_COLUMNS_H

#include "sql/collation.h"

/* A store's columns are the first STORE_COLUMNS of these, in order. */
typedef enum {
  FIELD_KEY,
  FIELD_VALUE,
  FIELD_TTL,
  FIELD_END, /* This is `expires` in a store, and `until` in its history. */
  FIELD_NOW, /* This is also the time of a backup whose keys are being read. */
  FIELD_SINCE,
  FIELD_OP,
  FIELD_ROW,
  FIELD_TAG,
  STORE_COLUMNS,
  FIELD_REASON = STORE_COLUMNS,
  FIELD_STORE,
  FIELD_BACKUP_TIME,
  FIELD_NONE
} Field;

/* A table's two declarations (sql/declaration.h), the field of each of its columns, and what
 * its cursor scans. */
typedef struct {
  const char *on_manual_clock, *on_wall_clock;
  Field fields[STORE_COLUMNS];
  TtlScanKind scan;
} VtabLayout;

/* Makes both declarations from a macro that takes the types of a time, a duration and a hidden
 * time. */
#define DECLARATIONS(declare)                                                                      \
  declare("NUMERIC", "NUMERIC", "NUMERIC HIDDEN"),                                                 \
      declare("TEXT COLLATE " TIME_COLLATION, "TEXT COLLATE " DURATION_COLLATION,                  \
              "HIDDEN TEXT " TIME_COLLATION " COLLATE " TIME_COLLATION)

/* When SQLite cuts the word HIDDEN out of a type, it loses the column's collation and takes the
 * last six letters of the type for its name. So the type of a hidden time ends with that name. A
 * type of HIDDEN alone has numeric affinity, under which the tag '1' would equal 1. */
#define DECLARE_STORE(time, duration, hidden_time)                                                 \
  "CREATE TABLE x(key, value, ttl " duration ", expires " time ", now " hidden_time                \
  ", since " hidden_time ", op HIDDEN, ttlstore_row HIDDEN PRIMARY KEY, tag BLOB HIDDEN) "         \
  "WITHOUT ROWID"

static const VtabLayout columns_of_store = {DECLARATIONS(DECLARE_STORE),
                                            {FIELD_KEY, FIELD_VALUE, FIELD_TTL, FIELD_END,
                                             FIELD_NOW, FIELD_SINCE, FIELD_OP, FIELD_ROW,
                                             FIELD_TAG},
                                            TTL_SCAN_LIVE};

/* DELETE is told only the primary key, so that holds this header and then the key's bytes. */
typedef struct {
  int64_t now;          /* This is the time that the statement named, if `has_now`. */
  int64_t number;       /* These are a numeric key's bits. */
  int64_t ttl, expires; /* An UPDATE gets the row's old values, or 0 and 0 if it had no deadline. */
  int32_t has_now, key_type;
} RowName;

/* In UPDATE ... FROM, SQLite 3.40 does not say which columns were left alone. But it reads each of
 * those in order to pass it back, so `op` brings along a bit for each field that was read. */
typedef struct {
  int64_t fields_read, marker;
} RowEcho;

/* This tells an echo from a blob that the statement assigned to `op`. */
#define ECHO_MARKER INT64_C(0x74746c6563686f)

#endif
