#include "sql/actions.h"

#include "host/access.h"
#include "reaper.h"
#include "sql/convert.h"
#include "sql/message.h"
#include "sql/stats.h"

static int read_call_time(Call *call, Role when, int64_t *time) {
  int code = read_time(call->link, call->arguments[when], role_name(when), NULL, time);
  call->bad_argument = code == SQLITE_ERROR;
  return code;
}

static int give_live_value(Link *link, Call *call, Role when) {
  TtlValue key;
  TtlResult result;
  int64_t time;
  TRY(read_value(link->connection, call->arguments[ARG_KEY], &key));
  TRY(read_call_time(call, when, &time));
  TRY(status_code(link, ttl_get(link->store, &key, time, when == ARG_NOW, &result)));
  give_result(call->context, link, &result);
  return SQLITE_OK;
}

static int reading_get(Link *link, void *call) {
  return give_live_value(link, call, ARG_NOW);
}

static int reading_get_at(Link *link, void *call) {
  return give_live_value(link, call, ARG_TIMESTAMP);
}

static int reading_count(Link *link, void *state) {
  Call *call = state;
  int64_t time, count;
  TRY(read_call_time(call, ARG_NOW, &time));
  TRY(status_code(link, ttl_count(link->store, time, &count)));
  sqlite3_result_int64(call->context, count);
  return SQLITE_OK;
}

int run_get(Call *call) {
  return access_read(call->link, reading_get, call, true);
}

int run_get_at(Call *call) {
  return access_read(call->link, reading_get_at, call, true);
}

int run_count(Call *call) {
  return access_read(call->link, reading_count, call, true);
}

int run_stats(Call *call) {
  return access_read(call->link, stats_give, call->context, false);
}

int run_check(Call *call) {
  char *damage;
  TRY(stats_check(call->link, &damage));
  sqlite3_result_text(call->context, damage ? damage : "ok", -1,
                      damage ? sqlite3_free : SQLITE_STATIC);
  return SQLITE_OK;
}

typedef struct {
  Call *call;
  bool granted;
} ClaimTrial;

static int reading_claim(Link *link, void *state) {
  ClaimTrial *trial = state;
  TtlRequest request;
  TRY(call_to_request(trial->call, &request, NULL));
  if (link_has_wall_clock(link)) request.now = connection_time_ms(link->connection);
  return status_code(link, ttl_would_grant(link->store, &request, &trial->granted));
}

/* Most claims on a hot key are refused, and those need no write lock. */
int run_claim(Call *call) {
  ClaimTrial trial = {call, false};
  TRY(access_read(call->link, reading_claim, &trial, true));
  return trial.granted ? call_submit(call) : SQLITE_OK;
}

int run_reaper(Call *call) {
  return access_read(call->link, reaper_configure, call->arguments[ARG_INTERVAL], false);
}

int set_test_clock(Connection *connection, sqlite3_value *seconds) {
  TestClock clock = {.is_set = !is_null(seconds)};
  sqlite3_stmt *date = NULL;
  int code = clock.is_set
                 ? read_wall_time(connection, &date, seconds, role_name(ARG_SECONDS), &clock.ms)
                 : SQLITE_OK;
  sqlite3_finalize(date);
  TRY(code);
  connection->test_clock = clock;
  for (Link *link = connection->links; link; link = link->next)
    reaper_set_clock(link->reaper, clock);
  return SQLITE_OK;
}
