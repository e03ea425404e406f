#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "text.h"

// The versions and the hardware that the figures belong to.
Text machine_description(void);

#endif
