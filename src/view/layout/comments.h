/* Which of the comments around a member's declaration are about it, and move with it. */
#pragma once

#include "base/util.h"

/*
 * Only blanks and comments lie from `start` to `end`. Returns where those comments start that no blank line
 * parts from `end`; `end` if there are none.
 */
const char *comment_above(const char *start, const char *end);

/*
 * Of those, where the ones start that follow the last heading: a ruler, a title that ends in a colon or, if
 * the member `starts_group`, words such as "below" or "the following".
 */
const char *comment_after_heading(const char *start, const char *end, bool starts_group);

/* Where the comments after `at` end: those on its line, and those that go on in the same column below. */
const char *comment_beside(const char *start, const char *at, const char *end);

bool text_has_blank_line(const char *start, const char *end);
