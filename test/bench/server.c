// Valkey or Redis, on a Unix socket in the scratch folder.
#include "sections.h"

#include <hiredis/hiredis.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SOCKET "server.sock"

enum { PIPELINE = 100, CONNECT_TRIES = 500, CONNECT_PAUSE_NS = 10000000 };

typedef struct {
  redisContext *connection;
  Model model;
} Server;

typedef struct {
  Server *server;
  Mix mix;
  size_t pipeline;
} Calls;

// Static so that a failing run stops the server too.
static pid_t server_pid;

static void stop_server(void) {
  pid_t pid = server_pid;
  server_pid = 0;
  if (pid && kill(pid, SIGTERM) == 0) program_wait(pid);
}

static bool start_server(const char *program) {
  server_pid = program_start((const char *[]){program, "--port", "0", "--unixsocket", SOCKET,
                                              "--save", "", "--appendonly", "no", NULL});
  return server_pid != 0;
}

static redisContext *connect_when_ready(void) {
  for (int try = 0; try < CONNECT_TRIES; try++) {
    redisContext *connection = redisConnectUnix(SOCKET);
    if (connection && !connection->err) return connection;
    redisFree(connection);
    nanosleep(&(struct timespec){.tv_nsec = CONNECT_PAUSE_NS}, NULL);
  }
  fail("the server did not start");
}

static redisReply *next_reply(const Server *server) {
  void *received = NULL;
  if (redisGetReply(server->connection, &received) != REDIS_OK || !received)
    fail("server: %s", server->connection->errstr);
  redisReply *reply = received;
  if (reply->type == REDIS_REPLY_ERROR) fail("server: %s", reply->str);
  return reply;
}

// The value of a line of INFO, or empty text.
static Text info(const Server *server, const char *field) {
  redisAppendCommand(server->connection, "INFO");
  redisReply *reply = next_reply(server);
  const char *line = strstr(reply->str, field), *value = line ? line + strlen(field) : "";
  Text text = text_of("%.*s", (int)strcspn(value, "\r"), value);
  freeReplyObject(reply);
  return text;
}

static Text server_name(const Server *server) {
  Text valkey = info(server, "valkey_version:");
  return *valkey.text ? text_of("Valkey %s", valkey.text)
                      : text_of("Redis %s", info(server, "redis_version:").text);
}

static void send_request(const Server *server, const Request *request) {
  char key[KEY_BYTES];
  key_write(key, sizeof key, request->key);
  if (request->is_set)
    redisAppendCommand(server->connection, "SET %b %b EX %lld", key, sizeof key,
                       value_of(request->word, VALUE_BYTES), (size_t)VALUE_BYTES,
                       (long long)request->ttl);
  else
    redisAppendCommand(server->connection, "GET %b", key, sizeof key);
}

static void check_reply(const Server *server, const Request *request) {
  redisReply *reply = next_reply(server);
  if (!request->is_set)
    model_check(request, reply->str ? value_word(reply->str, reply->len, VALUE_BYTES) : 0);
  freeReplyObject(reply);
}

static double call_server(void *subject) {
  const Calls *calls = subject;
  Plan plan = model_plan(&calls->server->model, calls->mix);
  double start = seconds_now();
  for (size_t sent = 0, checked = 0; checked < plan.count;) {
    for (; sent < plan.count && sent < checked + calls->pipeline; sent++)
      send_request(calls->server, &plan.requests[sent]);
    for (; checked < sent; checked++) check_reply(calls->server, &plan.requests[checked]);
  }
  double seconds = seconds_now() - start;
  free(plan.requests);
  return seconds / (double)plan.count;
}

static Score race_server(Server *server, Mix mix, size_t pipeline) {
  Drill drill = {shared_pair().ours, mix, mix.gets ? BY_FUNCTION : BY_TABLE,
                 .batch = mix.sets && pipeline > 1 ? pipeline : 0};
  Calls calls = {server, mix, pipeline};
  return race(drill_contender(&drill), (Contender){call_server, &calls});
}

static void compare(Server *server) {
  Text name = server_name(server), keys = amount(LARGE);
  progress("filling %s with %s keys", name.text, keys.text);
  call_server(&(Calls){server, {.sets = LARGE, .new_keys = true}, BATCH});

  Row row = {.peer = name.text, .headline = true, .goal = 2};
  row.score = race_server(server, (Mix){.sets = scaled(10000)}, 1);
  report(row, "set, autocommit, file, %s keys", keys.text);
  row.goal = 20;
  row.score = race_server(server, (Mix){.gets = scaled(10000)}, 1);
  report(row, "`ttl_get`, file, %s keys", keys.text);

  row = (Row){race_server(server, (Mix){.sets = scaled(50000)}, PIPELINE), .peer = name.text};
  report(row, "set, %d a transaction or pipeline", PIPELINE);
  row.score = race_server(server, (Mix){.gets = scaled(50000)}, PIPELINE);
  report(row, "`ttl_get`, the server pipelined by %d", PIPELINE);

  Score memory = {cache_bytes_a_key(OURS), strtod(info(server, "used_memory:").text, NULL)};
  memory.peer /= (double)LARGE;
  report((Row){memory, BYTES, .peer = name.text}, "memory for each key, temp");
}

static void run(void) {
  if (!start_server("valkey-server") && !start_server("redis-server")) {
    report_skip(
        "Skipped: neither valkey-server nor redis-server is on the PATH. Debian has them in "
        "packages of those names.");
    return;
  }
  atexit(stop_server);
  Server server = {connect_when_ready(), {.ttl = LONG_TTL}};
  compare(&server);
  redisFree(server.connection);
  model_destroy(&server.model);
  stop_server();
}

const Section SERVER_SECTION = {
    "server",
    "Valkey or Redis",
    "One hiredis client on a Unix socket. The server runs with no persistence, its fastest\n"
    "setting, and loses everything when it stops. The store is in a WAL file with\n"
    "`synchronous=NORMAL`: every commit survives a crash of the process, and a power cut can\n"
    "lose the latest ones.",
    run,
};
