/* Gives each attributed hit the name of the memory that it touched: the key `data`. */
#pragma once

#include "analysis/attribution/attribution.h"

/* There is one for each full name, so they can be compared as pointers. */
struct data_name {
	const char *text; /* as short as tells it from the other names of its attribution */
	const char *full; /* with namespaces and template arguments */
};

/* Sets the `data` of the details that have a name. Parameters are followed along any stacks. */
void attribution_name_data(struct attribution *attribution, struct code_store *code);
