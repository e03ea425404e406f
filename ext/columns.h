/* The columns of a store's table and of ttl_history, and the two hidden ones that carry state. */
#ifndef TTLSTORE_COLUMNS_H
#define TTLSTORE_COLUMNS_H

#include "connection.h"

/* A store's columns are the first STORE_COLUMNS of these, in order. */
typedef enum {
  FIELD_KEY,
  FIELD_VALUE,
  FIELD_TTL,
  FIELD_END, /* expires, or until */
  FIELD_NOW,
  FIELD_SINCE,
  FIELD_OP,
  FIELD_ROW,
  STORE_COLUMNS,
  FIELD_REASON = STORE_COLUMNS,
  FIELD_STORE,
  FIELD_NONE
} Field;

#define STORE_DECLARATION                                                                          \
  "CREATE TABLE x(key, value, ttl NUMERIC, expires NUMERIC, now NUMERIC HIDDEN,"                   \
  " since NUMERIC HIDDEN, op HIDDEN, ttlstore_row HIDDEN PRIMARY KEY) WITHOUT ROWID"

#define HISTORY_DECLARATION                                                                        \
  "CREATE TABLE x(key, value, since NUMERIC, until NUMERIC, reason TEXT, store HIDDEN)"

static inline Field field_of(bool history, int column) {
  static const Field history_fields[] = {FIELD_KEY, FIELD_VALUE,  FIELD_SINCE,
                                         FIELD_END, FIELD_REASON, FIELD_STORE};
  if (column < 0) return FIELD_NONE;
  return history ? history_fields[column] : (Field)column;
}

/* The primary key, which is all that DELETE is told: this header, then the key's bytes. */
typedef struct {
  int64_t now;    /* if the statement named a time */
  int64_t number; /* a numeric key's bits */
  int32_t has_now, key_type;
} RowName;

/* What `op` carries into UPDATE ... FROM where SQLite does not say which columns were left alone.
 * It reads those and not the assigned ones, so a column that was read and still matches was. */
typedef struct {
  int64_t fields_read;  /* a bit for each */
  int64_t ttl, expires; /* 0 and 0 for a key with no deadline */
} RowEcho;

#endif
