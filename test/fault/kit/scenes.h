/* The statements that the sweeps make fail, each with the store that it starts from. */
#ifndef KIT_SCENES_H
#define KIT_SCENES_H

#include "sql.h"

/* In SQL, $p is the schema that holds the store `s`. */
typedef struct {
  const char *action;
  const char *options; /* of `s` */
  const char *prepare; /* runs just before the action, and is not made to fail */
  const char *foreign; /* runs on another connection, so the scene needs a file */
  const char *watched; /* a second store that the action concerns */
  bool refused;        /* the action is an error even with no fault */
  bool needs_file;
  bool format1; /* `s` is the store `restored` of test/format1.db */
  bool utf16;   /* so that reading text takes memory */
} Scene;

extern const Scene scenes[];
extern const size_t scene_count;

static inline bool has_wall_clock(const Scene *scene) {
  return scene->options && strstr(scene->options, "wall");
}

/* Makes `s`, with history, backups, a claim and a large value, and the ordinary table `witness`. */
void set_stage(sqlite3 *db, const char *schema, const Scene *scene);

#endif
