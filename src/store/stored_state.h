/* A stored table's parts, for the files that implement stored_table.h. */
#ifndef TTL_STORED_STATE_H
#define TTL_STORED_STATE_H

#include "lsm/cursor.h"
#include "store/layout.h"
#include "store/table.h"
#include "store/uses.h"

typedef struct {
  TableCursor base;
  MapCursor entries;
  Buffer key, value; /* of the record last given */
} StoredCursor;

typedef struct {
  Table base;
  const TtlHost *host;
  Rows *rows;
  Map *map;
  Buffer scratch;
  Buffer found[FOUND_LIFETIME + 1]; /* used in turn */
  unsigned finds;
  StoredCursor *queues[QUEUES], *nearest; /* kept, as their next seek is seldom far */
  Uses uses;
  int64_t use_seq_base; /* plus a read's number, gives the seq reserved for it */
} StoredTable;

static const Section queue_sections[QUEUES] = {[QUEUE_EXPIRED_KEYS] = SECTION_DEADLINES,
                                               [QUEUE_EXPIRED_CLAIMS] = SECTION_CLAIM_DEADLINES,
                                               [QUEUE_LEAST_USED] = SECTION_USES,
                                               [QUEUE_OUTDATED_VERSIONS] = SECTION_ENDINGS,
                                               [QUEUE_OUTDATED_OTHERS] = SECTION_OTHER_ENDINGS};

static inline StoredTable *as_stored(const Table *table) {
  return (StoredTable *)table;
}

static inline TtlStatus refuse_record(const StoredTable *table) {
  return rows_damaged(table->rows, "a record is malformed");
}

/* The key is in the scratch buffer, with room for one more byte. */
static inline TtlStatus make_map_key(StoredTable *table, Section section, const Place *place,
                                     Slice *key) {
  TRY(buffer_reserve(&table->scratch, table->host, layout_room(&place->key, &place->group)));
  *key = slice_between(table->scratch.data, layout_put(table->scratch.data, section, place));
  return TTL_OK;
}

#endif
