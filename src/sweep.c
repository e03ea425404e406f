/* The sweep: the housekeeping that every write does a little of, on demand. */
#include "reclaim.h"
#include "retention.h"
#include "write.h"

TtlStatus op_sweep(Write *write) {
  write->thorough = write->request->number == TTL_NO_BUDGET;
  int64_t budget = write->thorough ? INT64_MAX : write->request->number, removed;
  TRY(reclaim_keys(write->store, budget, &removed));
  TRY(retention_prune(write->store, budget));
  return answer(write, removed);
}
