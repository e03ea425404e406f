/*
 * What a store asks of the reader of format 1, in src/upgrade/.
 *
 * Such a store is read into memory for as long as it is only read. Its first write converts it, by
 * reading the same records into new rows and then erasing the old ones.
 */
#ifndef TTL_UPGRADE_H
#define TTL_UPGRADE_H

#include "store/store.h"

/* Sets the catalog, the backups (but not their `keys`) and the header's clock, seq and `unmarked`,
 * which start empty. `*fingerprint` changes whenever the stored records do. */
TtlStatus upgrade_read_front(TtlStore *store, uint64_t *fingerprint);

/* Takes a record that borrows its bytes. A key has at most one current version and one claim. With
 * `restates`, this is a superseded record that may take the place of one taken earlier. */
typedef TtlStatus RecordImporter(TtlStore *store, const Record *record, bool restates);

/* After upgrade_read_front(), gives each record to `import`, which may write rows. It checks all
 * that it reads, and its memory does not grow with the store or with a key's history. */
TtlStatus upgrade_read_records(TtlStore *store, RecordImporter *import);

/* Erases all old rows but row 0, and the large values, which stay where they are. */
TtlStatus upgrade_erase_rows(TtlStore *store);

#endif
