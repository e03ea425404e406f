/* Numbers with units, as people type them: '30m', '5 minutes', '64MB', '10%'. */
#ifndef TTLSTORE_SQL_QUANTITY_H
#define TTLSTORE_SQL_QUANTITY_H

#include "host/types.h"

/* Each quantity may be a number or text, in any letter case and with spaces around it. */

/* Reads a length of time, which may be zero. It gives ticks, or on the wall clock milliseconds.
 * There a bare number is seconds, and text may also be '1h30m', 'PT1H30M' or '1 day, 1:30:00'. Only
 * zero itself is rounded to zero. */
bool quantity_span(const TtlValue *value, bool wall_clock, int64_t *span);
/* The same, but it must be positive. */
bool quantity_duration(const TtlValue *value, bool wall_clock, int64_t *duration);
/* Positive; with `in_bytes`, KB, MB, GB and TB are taken too. */
bool quantity_size(const TtlValue *value, bool in_bytes, int64_t *size);
/* From 0% to 100%, in parts of TTL_JITTER_WHOLE. */
bool quantity_share(const TtlValue *value, int64_t *share);

/* A number times `scale`. A fraction is rounded if `may_round`, and otherwise refused. */
bool quantity_scale(const TtlValue *number, int64_t scale, bool may_round, int64_t *scaled);

/* Whether the value is one of these words, apart from letter case and spaces around it. */
bool text_is(const TtlValue *value, const char *words);
/* If the text starts with `prefix`, in any letter case, this removes it and returns true. */
bool text_take(TtlValue *text, const char *prefix);
TtlValue text_trimmed(TtlValue text);
TtlValue text_slice(TtlValue text, size_t start, size_t end);

#endif
