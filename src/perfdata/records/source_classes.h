/* The classes that perf's fields op, cache, memory, snoop and dtlb sort a perf_mem_data_src into. */
#pragma once

#include <stdint.h>

enum { SOURCE_ASPECTS = 5, SOURCE_CLASSES = 29 };

/* Those of one aspect follow each other, and the last of them takes all the rest. */
struct source_class {
	const char *aspect, *name;
	uint64_t mask, value; /* of the bits that its sources have */
};

extern const struct source_class source_classes[SOURCE_CLASSES];

/* The source's class in each aspect. */
void source_classify(uint64_t source, unsigned classes[SOURCE_ASPECTS]);
