#include "sweep.h"

#include "scenes.h"

#define DATABASE "sweep.db"

/* ---- Counting chances ---- */

static struct {
  int64_t target, chances;
  bool lasting;
} trigger;

bool fault_strikes(void) {
  if (!trigger.target) return false;
  trigger.chances++;
  return trigger.lasting ? trigger.chances >= trigger.target : trigger.chances == trigger.target;
}

void fault_arm(int64_t chance, bool lasting) {
  trigger.target = chance;
  trigger.chances = 0;
  trigger.lasting = lasting;
}

int64_t fault_disarm(void) {
  trigger.target = 0;
  return trigger.chances;
}

/* ---- One setting of one scene ---- */

typedef struct {
  const Fault *fault;
  const Scene *scene;
  Place place;
  bool in_transaction;
  sqlite3 *stage; /* what a durable store starts as */

  /* From runs with no fault. */
  Answer answer;
  int64_t chances;
  uint64_t rolled_back, before, after;
} Setting;

static const char *schema_of(const Setting *setting) {
  return setting->place == IN_TEMP ? "temp" : "main";
}

static Sql sql_for(const Setting *setting, const char *pattern) {
  return expand(pattern ? pattern : "", (Words){['p'] = schema_of(setting)});
}

static sqlite3 *open_scene_database(const Scene *scene, const char *path) {
  sqlite3 *db = open_plain(path);
  /* Every allocation then reaches the allocator. */
  sqlite3_db_config(db, SQLITE_DBCONFIG_LOOKASIDE, NULL, 0, 0);
  if (scene->utf16) must(db, "PRAGMA encoding = 'UTF-16'");
  if (load_library(db)) die("cannot load the library");
  must(db, "PRAGMA page_size = 512; SELECT ttl_test_clock(100)");
  return db;
}

/* Stops just short of the action. A durable store has nothing loaded unless the scene loads it. */
static sqlite3 *open_setting(const Setting *setting) {
  const Scene *scene = setting->scene;
  seed_sqlite(1);
  sqlite3 *db = open_scene_database(scene, setting->place >= IN_FILE ? DATABASE : ":memory:");
  must(db, "PRAGMA synchronous = off");
  if (setting->place == IN_TEMP) {
    set_stage(db, "temp", scene);
  } else {
    copy_database(db, setting->stage);
  }
  if (setting->place == IN_WAL_FILE) must(db, "PRAGMA journal_mode = wal");
  if (setting->fault->configure) setting->fault->configure(db);
  if (setting->in_transaction) must(db, "BEGIN; INSERT INTO witness VALUES (7)");
  if (setting->in_transaction && !scene->format1)
    must(db, "SELECT ttl_set(7, 7, %s, NULL, 's')", has_wall_clock(scene) ? "'now'" : "90");
  must(db, "%s", sql_for(setting, scene->prepare).text);
  if (scene->foreign) {
    sqlite3 *other = open_scene_database(scene, DATABASE);
    must(other, "PRAGMA synchronous = off; %s", scene->foreign);
    close_database(other);
  }
  return db;
}

/* A digest of the stores and the ordinary tables, with what ttl_check says. */
static uint64_t state_of(const Setting *setting, sqlite3 *db) {
  const char *stores[] = {"s", setting->scene->watched};
  uint64_t state =
      ask(db,
          "SELECT * FROM witness; SELECT name FROM %s.sqlite_master WHERE name != 'ttlstore_data'",
          schema_of(setting))
          .digest;
  for (size_t i = 0; i < COUNT(stores) && stores[i]; i++) {
    Answer sound = ask(db, "SELECT ttl_check(%Q)", stores[i]), seen = contents(db, stores[i]);
    state = state * 31 + sound.digest + seen.digest + (unsigned)seen.code;
  }
  return state;
}

static void close_setting(sqlite3 *db) {
  close_database(db);
  empty_folder();
}

static uint64_t final_state(const Setting *setting, sqlite3 *db, const char *ending) {
  if (!sqlite3_get_autocommit(db)) must(db, ending);
  uint64_t state = state_of(setting, db);
  close_setting(db);
  return state;
}

static void rehearse(Setting *setting) {
  const Scene *scene = setting->scene;
  setting->rolled_back = final_state(setting, open_setting(setting), "ROLLBACK");
  setting->before = final_state(setting, open_setting(setting), "COMMIT");
  sqlite3 *db = open_setting(setting);
  int64_t pages = setting->fault->limit ? number(db, "PRAGMA page_count") : 0;
  fault_arm(INT64_MAX, false);
  setting->answer = answer_to(db, sql_for(setting, scene->action).text);
  setting->chances = fault_disarm();
  if (setting->fault->limit) setting->chances = number(db, "PRAGMA page_count") - pages;
  if (scene->refused != (setting->answer.code != SQLITE_OK))
    die("%s: %s", scene->action, setting->answer.text);
  setting->after = final_state(setting, db, "COMMIT");
}

/* ---- One fault ---- */

/* SQLite keeps only the message of an error met while it connects an eponymous table. */
static bool is_fault(const Fault *fault, const Answer *answer) {
  if (answer->code != SQLITE_ERROR) return answer->code == fault->code;
  return fault->code == SQLITE_ERROR || strstr(answer->text, sqlite3_errstr(fault->code)) ||
         strstr(answer->text, "a store could not be read, and the transaction was rolled back");
}

/* Returns what is wrong with the database once the action has given `answer`, or NULL. */
static const char *judge(const Setting *setting, sqlite3 *db, const Answer *answer) {
  bool as_usual = same_answer(answer, &setting->answer);
  if (!as_usual && !is_fault(setting->fault, answer)) return "the wrong answer";

  /* A careless host commits whatever is left. It may be refused, but must not get half a write. */
  bool was_open = !sqlite3_get_autocommit(db), committed = was_open && !ask(db, "COMMIT").code;
  if (!sqlite3_get_autocommit(db)) must(db, "ROLLBACK");
  uint64_t state = state_of(setting, db);
  if (setting->place >= IN_FILE) {
    sqlite3 *fresh = open_scene_database(setting->scene, DATABASE);
    bool agrees = state_of(setting, fresh) == state;
    close_database(fresh);
    if (!agrees) return "a new connection sees something else";
  }
  if (state == setting->after) return NULL;
  if (!answer->code) return "it succeeded, but the database is not as it should be";
  if (state != (committed ? setting->before : setting->rolled_back))
    return "the database is neither as before nor as after";
  if (setting->before != setting->rolled_back) return NULL;

  Answer again = answer_to(db, sql_for(setting, setting->scene->action).text);
  bool recovered = same_answer(&again, &setting->answer) && state_of(setting, db) == setting->after;
  return recovered ? NULL : "a second try goes wrong";
}

typedef struct {
  int64_t trials, errors;
} Tally;

static bool try_fault(const Setting *setting, int64_t chance, bool lasting, Tally *tally) {
  const Fault *fault = setting->fault;
  int64_t memory = sqlite3_memory_used();
  sqlite3 *db = open_setting(setting);
  if (fault->limit) fault->limit(db, chance);
  fault_arm(fault->limit ? 0 : chance, lasting);
  Answer answer = answer_to(db, sql_for(setting, setting->scene->action).text);
  fault_disarm();
  if (fault->limit) fault->limit(db, 0);
  const char *problem = judge(setting, db, &answer);
  close_setting(db);
  if (!problem && sqlite3_memory_used() != memory) problem = "a leak";
  tally->trials++;
  tally->errors += answer.code == fault->code;

  static const char *const places[] = {"temp", ":memory:", "a file", "a WAL file"};
  return check(!problem, "%s: %s\n  %s %s chance %lld of %lld, in %s%s\n  code %d: %s",
               setting->scene->action, problem, fault->name, lasting ? "from" : "at",
               (long long)chance, (long long)setting->chances,
               places[__builtin_ctz(setting->place)],
               setting->in_transaction ? ", in a transaction" : "", answer.code, answer.text);
}

/* ---- All of them ---- */

static void sweep_setting(Setting *setting, Tally *tally) {
  static uint64_t random = 1;
  const Fault *fault = setting->fault;
  const char *given = getenv("SAMPLES");
  int64_t samples = given ? strtol(given, NULL, 10) : fault->samples;
  rehearse(setting);
  if (setting->chances <= 0) return;
  unsigned stride = samples ? (unsigned)(setting->chances / samples + 1) : 1;
  for (int lasting = 0; lasting <= !fault->limit; lasting++) {
    int64_t chance = 1 + random_below(&random, stride);
    while (chance <= setting->chances && try_fault(setting, chance, lasting, tally))
      chance += stride;
  }
}

static Place first_place(const Scene *scene) {
  if (scene->foreign || scene->needs_file) return IN_FILE;
  return scene->format1 ? IN_MEMORY : IN_TEMP;
}

static void sweep_scene(const Fault *fault, const Scene *scene, Tally *tally) {
  seed_sqlite(1);
  sqlite3 *stage = open_scene_database(scene, ":memory:");
  set_stage(stage, "main", scene);
  must(stage, "VACUUM");
  for (Place place = IN_TEMP; place <= IN_WAL_FILE; place *= 2) {
    if (!(fault->places & place) || place < first_place(scene)) continue;
    for (int in_transaction = 0; in_transaction <= !scene->foreign; in_transaction++) {
      Setting setting = {fault, scene, place, in_transaction, .stage = stage};
      sweep_setting(&setting, tally);
    }
  }
  close_database(stage);
}

void sweep(const Fault *fault) {
  const char *only = getenv("ONLY");
  Tally tally = {0};
  use_library("tiny");
  for (const Scene *scene = scenes; scene < scenes + scene_count; scene++) {
    if (!only || strstr(scene->action, only)) sweep_scene(fault, scene, &tally);
  }
  printf("%s: %lld faults, of which %lld failed their statement\n", fault->name,
         (long long)tally.trials, (long long)tally.errors);
  check(tally.errors > 0, "%s never failed a statement", fault->name);
}
