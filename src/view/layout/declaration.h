/* A struct's definition as the advice would have it: from its source, or else from debug data. */
#pragma once

#include "view/layout/layout_view.h"

/* `source` may be NULL. */
struct layout_declaration declaration_of(const struct advice *advice, struct source_location place,
					 const struct source_text *source, struct arena *arena);
