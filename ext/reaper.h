/* The background thread that sweeps a wall-clock store, on a connection of its own. */
#ifndef TTLSTORE_REAPER_H
#define TTLSTORE_REAPER_H

#include "host/background.h"

/* In a forked child, which has no such thread, these only free the reaper and report none. */
const ReaperMethods *reaper_methods(void);

#endif
