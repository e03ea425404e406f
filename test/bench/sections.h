// Each section measures one table. doc/performance.md gives the method of each.
#ifndef BENCH_SECTIONS_H
#define BENCH_SECTIONS_H

void section_workers(void);

void section_file(void);
void section_huge(void);
void section_values(void);
void section_options(void);
void section_temp(void);

void section_first(void);
void section_huge_first(void);

void section_history(void);
void section_restore(void);
void section_late(void);

void section_hits(void);

void section_queue(void);
void section_expiry(void);
void section_sequence(void);
void section_lag(void);
void section_whole(void);

#endif
