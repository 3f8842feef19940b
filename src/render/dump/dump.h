/*
 * -D: each record's bytes and what they mean, as perf prints them. It watches a raw reading, which is on one
 * thread, and so writes straight to the output.
 */
#pragma once

#include "code/store.h"
#include "render/output.h"
#include "samples/consumer.h"

/* perf's commands differ in the records that they call unhandled. */
enum dump_command { DUMP_OF_SCRIPT = 1, DUMP_OF_REPORT = 2, DUMP_OF_ANNOTATE = 4, DUMP_OF_DIFF = 8 };

struct dump {
	struct output *output;
	const struct machine *machine;
	struct code_store *code;
	enum dump_command command;
	bool is_unsorted;
	uint32_t attr_count; /* of those that have been shown; start it at 0 */
};

/* For a struct record_watcher, whose context is the dump. */
bool dump_record(void *context, struct raw_record raw, uint64_t stamp);

/* Adds each sample's thread and binary. */
struct sample_consumer dump_consumer(struct dump *dump);
