/* The findings that `hotlens run` ends with. */
#pragma once

#include "cli/session.h"

/* After the report or the browser, which has opened the session's input. A failure is only a warning. */
void run_summary_show(struct session *session, bool is_deep);
