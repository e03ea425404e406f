/* What the tables' columns mean, and the two hidden ones that carry state. */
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

/* A table's declaration, and the field of each of its columns. */
typedef struct {
  const char *declaration;
  Field fields[STORE_COLUMNS];
} Layout;

static const Layout store_layout = {
    "CREATE TABLE x(key, value, ttl NUMERIC, expires NUMERIC, now NUMERIC HIDDEN,"
    " since NUMERIC HIDDEN, op HIDDEN, ttlstore_row HIDDEN PRIMARY KEY) WITHOUT ROWID",
    {FIELD_KEY, FIELD_VALUE, FIELD_TTL, FIELD_END, FIELD_NOW, FIELD_SINCE, FIELD_OP, FIELD_ROW}};

/* The primary key, which is all that DELETE is told: this header, then the key's bytes. */
typedef struct {
  int64_t now;    /* if the statement named a time */
  int64_t number; /* a numeric key's bits */
  int32_t has_now, key_type;
} RowName;

/* In UPDATE ... FROM, SQLite 3.40 does not say which columns were left alone. But it reads each of
 * those, to pass it back, so `op` brings along which were read and what they held. */
typedef struct {
  int64_t fields_read;  /* a bit for each */
  int64_t ttl, expires; /* 0 and 0 for a key with no deadline */
} RowEcho;

#endif
