// Prints results as they come, and gathers those of the running section in a table.
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "table.h"

// These name the cell that is measured next. They give false if the variable COLUMN or ROW is set
// to text that the name does not contain, and the caller then skips the work.
bool column(Text name);
bool row(const char *name);

// Fills the cell that was named last.
void report(Score score, Unit unit);

// Fills another row of the column, with a figure that came out of the same work.
void report_also(const char *name, Score score, Unit unit);

// Gives the table so far, and starts an empty one.
Table report_take_table(void);

#endif
