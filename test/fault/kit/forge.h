/* Writing rows that the store `s` never wrote, but that carry valid checksums. */
#ifndef KIT_FORGE_H
#define KIT_FORGE_H

#include "lsm/entry.h"
#include "lsm/rows.h"
#include "sql.h"
#include "store/layout.h"
#include "store/state.h"

typedef struct {
  int64_t id;
  size_t size;
  uint8_t body[4096];
} Row;

/* The same small store each time, in memory, with every kind of row. Its clock is at 30. */
sqlite3 *open_sample_store(const char *options);

/* The first row whose id is at least `id`, or one with the id -1. */
Row row_at(sqlite3 *db, int64_t id);
Row last_row(sqlite3 *db);
Secret secret_of(sqlite3 *db);

/* Puts `size` bytes in place of `old_size` others, or a number in place of the one at `at`. */
void splice(Row *row, size_t at, size_t old_size, const uint8_t *bytes, size_t size);
void splice_number(Row *row, size_t at, uint64_t number);

/* Sets the row's checksum, and mends the chain of checksums from the manifest through the log. */
void forge_row(sqlite3 *db, const Row *row);

/* The header in the log's last row, or that of a new store if it cannot be read. */
Header last_header(sqlite3 *db);
/* Each adds a row to the log. `entry` may be NULL. */
void forge_entry(sqlite3 *db, const Header *header, const Entry *entry);
/* The record goes to its home and to no index. The sizes of its value and tag may claim more bytes
 * than are written. */
void forge_record(sqlite3 *db, const Header *header, const Record *record);

#endif
