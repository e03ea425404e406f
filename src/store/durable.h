/* Keeping a durable store's state in step with its rows: creating, saving and catching up. */
#ifndef TTL_DURABLE_H
#define TTL_DURABLE_H

#include "store/store.h"

/* Erases every row, and starts an empty map in memory. durable_save() must follow. */
TtlStatus durable_create(TtlStore *store);
/* Stores a write. `catalog_changed` if the catalog or the backups did; see log_commit() for
 * `compact`. */
TtlStatus durable_save(TtlStore *store, bool catalog_changed, bool compact);

/* Reads row 0, and the catalog if it is of the present format. `*format` is 0 if there is no row.
 */
TtlStatus durable_read_catalog(TtlStore *store, int64_t *format);
/* Takes the header from the last row of the log. */
TtlStatus durable_read_header(TtlStore *store);

#endif
