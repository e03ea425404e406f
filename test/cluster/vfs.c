/*
 * An extension that lets a test take the place of dqlite's Raft layer, over dqlite's real VFS.
 *
 *   dqlite_start()       registers the VFS under the name that a node gives it
 *   dqlite_stop()        removes it, with its databases
 *   dqlite_poll(file)    takes the pages of a commit, as a leader does; returns their number
 *   dqlite_apply(file)   makes that commit visible, as when most nodes have stored it
 *   dqlite_abort(file)   drops it, as when they have not
 */
#include <dqlite.h>
#include <sqlite3ext.h>
#include <string.h>

SQLITE_EXTENSION_INIT1

#define PAGE_BYTES 4096

static sqlite3_vfs vfs;
static dqlite_vfs_frame *frames;
static unsigned frame_count;

static const char *file_of(sqlite3_value **argv) {
  return (const char *)sqlite3_value_text(argv[0]);
}

static void report(sqlite3_context *context, int code) {
  if (code) sqlite3_result_error_code(context, code);
}

static void drop_frames(void) {
  for (unsigned i = 0; i < frame_count; i++) sqlite3_free(frames[i].data);
  sqlite3_free(frames);
  frames = NULL;
  frame_count = 0;
}

static void call_start(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  int code = dqlite_vfs_init(&vfs, "dqlite-1");
  /* A node has ttlstore linked in, but a test loads it, which dqlite's VFS cannot do. */
  const sqlite3_vfs *system = sqlite3_vfs_find(NULL);
  vfs.xDlOpen = system->xDlOpen;
  vfs.xDlSym = system->xDlSym;
  vfs.xDlClose = system->xDlClose;
  report(context, code ? code : sqlite3_vfs_register(&vfs, 0));
}

static void call_stop(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc, (void)argv;
  report(context, sqlite3_vfs_unregister(&vfs));
  dqlite_vfs_close(&vfs);
}

static void call_poll(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  int code = dqlite_vfs_poll(&vfs, file_of(argv), &frames, &frame_count);
  sqlite3_result_int64(context, frame_count);
  report(context, code);
}

static void call_apply(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  unsigned long *numbers = sqlite3_malloc64(frame_count * sizeof *numbers);
  char(*pages)[PAGE_BYTES] = sqlite3_malloc64(frame_count * sizeof *pages);
  int code = numbers && pages ? SQLITE_OK : SQLITE_NOMEM;
  for (unsigned i = 0; !code && i < frame_count; i++) {
    numbers[i] = frames[i].page_number;
    memcpy(pages[i], frames[i].data, PAGE_BYTES);
  }
  report(context, code ? code : dqlite_vfs_apply(&vfs, file_of(argv), frame_count, numbers, pages));
  sqlite3_free(numbers);
  sqlite3_free(pages);
  drop_frames();
}

static void call_abort(sqlite3_context *context, int argc, sqlite3_value **argv) {
  (void)argc;
  report(context, dqlite_vfs_abort(&vfs, file_of(argv)));
  drop_frames();
}

int sqlite3_vfs_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
  static const struct {
    const char *name;
    int argc;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
  } functions[] = {{"dqlite_start", 0, call_start},
                   {"dqlite_stop", 0, call_stop},
                   {"dqlite_poll", 1, call_poll},
                   {"dqlite_apply", 1, call_apply},
                   {"dqlite_abort", 1, call_abort}};
  (void)error;
  SQLITE_EXTENSION_INIT2(api)
  int code = SQLITE_OK;
  for (size_t i = 0; !code && i < sizeof functions / sizeof *functions; i++) {
    code = sqlite3_create_function(db, functions[i].name, functions[i].argc, SQLITE_UTF8, NULL,
                                   functions[i].call, NULL, NULL);
  }
  return code;
}
