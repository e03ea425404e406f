/* The catalog and the ledger: their first values and their stored form. */
#ifndef TTL_CATALOG_H
#define TTL_CATALOG_H

#include "store.h"

#define MAX_LEDGER_BYTES (1 + 7 * MAX_VARINT_BYTES)

Catalog catalog_new(const TtlOptions *options);
TtlStatus catalog_write(TtlStore *store);
/* Sets the store's catalog and its cache's secret. */
TtlStatus catalog_read(TtlStore *store, const TtlRow *row);

Ledger ledger_new(void);
uint8_t *ledger_put(uint8_t *out, const Ledger *ledger);
Ledger ledger_get(Reader *reader);

#endif
