#include "host/txn.h"

#include "host/lock.h"
#include "sql/message.h"

int enrol_table(Link *link, const void *table, bool began) {
  if (link->listener) return SQLITE_OK;
  TRY(status_code(link, ttl_savepoint(link->store, TTL_WHOLE_TRANSACTION)));
  link->listener = table;
  link->hears_all = began;
  sample_let_go(&link->sample);
  return SQLITE_OK;
}

static void end_enrolment(Link *link) {
  link->listener = NULL;
  link->current = link->hears_all = false;
}

static void doubt(Link *link) {
  link->doubted = true;
  sample_let_go(&link->sample);
}

void enrol_withdraw(Link *link, const void *table) {
  if (link->listener != table) return;
  ttl_abandon(link->store);
  end_enrolment(link);
  doubt(link);
}

/* Savepoints that the engine's own SQL opens are over before it returns. */
static bool heeds(const Link *link, const void *table) {
  return link->listener == table && !link->busy;
}

int enrol_savepoint(Link *link, const void *table, int level) {
  if (!link->busy) TRY(enrol_table(link, table, false));
  return heeds(link, table) ? status_code(link, ttl_savepoint(link->store, level)) : SQLITE_OK;
}

void enrol_release(Link *link, const void *table, int level) {
  if (heeds(link, table)) ttl_release(link->store, level);
}

void enrol_rollback_to(Link *link, const void *table, int level) {
  if (heeds(link, table)) ttl_rollback_to(link->store, level);
  doubt(link);
}

int enrol_sync(Link *link, const void *table) {
  if (link->listener != table) return SQLITE_OK;
  return status_code(link, ttl_prepare_commit(link->store));
}

void enrol_commit(Link *link, const void *table) {
  if (link->listener != table) return;
  ttl_commit(link->store);
  /* Our own commit has moved the count, and is no reason to look at storage. */
  if (link->current && !link->memory_id) link->data_version = lock_data_version(link);
  end_enrolment(link);
}

void enrol_rollback(Link *link, const void *table) {
  /* A close that then fails with SQLITE_BUSY says this too, but the transaction lives on. */
  if (link_transaction_state(link) == SQLITE_TXN_WRITE && !link->busy) enrol_withdraw(link, table);
  link->rollback_waiting |= link->listener == table;
  doubt(link);
  if (!link->busy) enrol_settle(link);
}

void enrol_settle(Link *link) {
  if (!link->rollback_waiting) return;
  link->rollback_waiting = false;
  ttl_rollback(link->store);
  end_enrolment(link);
  doubt(link);
}
