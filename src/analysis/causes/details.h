/* What is worth working out only for the few findings that are shown. */
#pragma once

#include "analysis/causes/findings.h"

/* Tells a loop's end from other branches and, with `names_data`, names what a slow access touches. */
void finding_add_details(struct finding *finding, struct code_store *code, bool names_data,
			 struct arena *arena);
