/* Numbers with units, as people type them: '30m', '5 minutes', '64MB', '10%'. */
#ifndef TTLSTORE_QUANTITY_H
#define TTLSTORE_QUANTITY_H

#include "connection.h"

/* Any of the first three may be a number or text, in any letter case and with spaces around. */

/* Positive: milliseconds on the wall clock, where a bare number is seconds, and otherwise ticks. */
bool quantity_duration(const TtlValue *value, bool wall_clock, int64_t *duration);
/* Positive; with `in_bytes`, KB, MB, GB and TB are taken too. */
bool quantity_size(const TtlValue *value, bool in_bytes, int64_t *size);
/* From 0% to 100%, in parts of TTL_JITTER_WHOLE. */
bool quantity_share(const TtlValue *value, int64_t *share);

/* A number times `scale`. A fraction is rounded if `may_round`, and otherwise refused. */
bool quantity_scale(const TtlValue *number, int64_t scale, bool may_round, int64_t *scaled);

/* Whether the value is one of these words, apart from letter case and spaces around it. */
bool text_is(const TtlValue *value, const char *words);
TtlValue text_trimmed(TtlValue text);
TtlValue text_slice(TtlValue text, size_t start, size_t end);

#endif
