/* The words for a finding. */
#pragma once

#include "analysis/causes/findings.h"

/* "cache_miss". */
const char *cause_key(enum cause cause);

/* "bursts": what the verdict rests on, for programs. */
const char *basis_key(enum basis basis);

/* Its cause, or its candidates. */
const char *word_causes(const struct finding *finding, struct arena *arena);

/* "64 MB". */
void word_size(struct buffer *out, uint64_t bytes);

bool branch_is_patternless(const struct cause_figures *figures);

/* Adds `lead` and a name in quotes, unless the name is NULL. */
void word_quoted(struct buffer *out, const char *lead, const char *name);

/* The evidence of CAUSE_WAITING, for word_evidence(). */
void word_waiting(struct buffer *out, const struct finding *finding);

/* Sentences. */
const char *word_evidence(const struct finding *finding, struct arena *arena);
const char *word_remedy(const struct finding *finding, bool has_bursts);
