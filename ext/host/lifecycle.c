#include "host/lifecycle.h"

void lifecycle_apply(StoreHandle *handle, HandleEvent event) {
  HandleState *state = &handle->state;
  switch (event) {
  case ON_ENTER:
    TTL_ASSERT(state->access == ACCESS_IDLE);
    state->access = ACCESS_LOCKED;
    break;
  case ON_ENTER_UNLOCKED:
    TTL_ASSERT(state->access == ACCESS_IDLE && state->view == VIEW_VALID && state->txn == TXN_NONE);
    state->access = ACCESS_UNLOCKED;
    break;
  case ON_LATE_LOCK:
    TTL_ASSERT(state->access == ACCESS_UNLOCKED);
    state->access = ACCESS_LOCKED_LATE;
    break;
  case ON_OVERTAKEN:
    TTL_ASSERT(state->access == ACCESS_LOCKED_LATE);
    state->access = ACCESS_OVERTAKEN;
    break;
  case ON_LEAVE:
    TTL_ASSERT(state->access != ACCESS_IDLE);
    state->access = ACCESS_IDLE;
    break;

  case ON_DOUBT: state->view = VIEW_NEEDS_REVALIDATION; break;
  case ON_REVALIDATED:
    TTL_ASSERT(state->access == ACCESS_LOCKED);
    if (state->view == VIEW_NEEDS_REVALIDATION) state->view = VIEW_VALID;
    break;
  case ON_WRITE_LOCK_SEEN:
    TTL_ASSERT(state->txn != TXN_NONE);
    if (state->view == VIEW_VALID) state->view = VIEW_PINNED;
    break;

  case ON_JOIN:
  case ON_LATE_JOIN:
    TTL_ASSERT(state->txn == TXN_NONE && state->view != VIEW_PINNED);
    state->txn = event == ON_JOIN ? TXN_JOINED : TXN_JOINED_LATE;
    break;
  case ON_ROLLBACK_DURING_CALL:
    TTL_ASSERT(state->txn != TXN_NONE && state->access != ACCESS_IDLE);
    state->txn = TXN_ROLLBACK_PENDING;
    break;
  case ON_TRANSACTION_END:
    TTL_ASSERT(state->txn != TXN_NONE);
    state->txn = TXN_NONE;
    if (state->view == VIEW_PINNED) state->view = VIEW_VALID;
    break;
  }
}
