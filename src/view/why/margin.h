/* A finding in a few words, for the margin of a listing. */
#pragma once

#include "analysis/cause_sites.h"
#include "base/buffer.h"

/* A finding may have a sliver at every instruction of a function. Those get no note. */
bool site_is_noted(const struct cause_site *site);

/* Whether it is so large, and its samples so spread, that it accounts for the piles all over its loop. */
bool site_explains_loop(const struct cause_site *site);

/* Of a finding that has no candidates. */
const char *decided_cause_key(const struct finding *finding);

/* "mispredict 82%, taken 50% with no pattern", or "cache_miss or dependency_chain? 40%". */
void word_site(struct buffer *out, const struct cause_site *site);
