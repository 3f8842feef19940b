/*
 * The table by which a Go program names its own stack frames, as Go 1.18 and later write it. It has the
 * bounds and the name of each function, and for each address the line and the inlined calls. No `strip`
 * removes it.
 */
#pragma once

#include "base/reader.h"
#include "binary/binary.h"

struct elf_file;

struct go_table {
	size_t function_count;

	/* Private. */
	const struct binary *binary;
	uint64_t text; /* the address that functions count from */
	uint64_t function_data; /* the one that their trees of inlined calls count from; 0 if unknown */
	struct span names, unit_files, file_names, values, functions;
	uint8_t instruction_size;
	bool big_endian, has_start_lines;
};

enum go_series { GO_FRAME_SIZES, GO_FILES, GO_LINES, GO_INLINED_CALLS, GO_SERIES_COUNT };

struct go_function {
	uint64_t start, limit; /* the second is where the next one starts */
	const char *name;
	uint32_t start_line; /* 0 if unknown */

	/* Private. */
	uint32_t series[GO_SERIES_COUNT], unit, inlined_calls;
};

bool elf_file_has_go(const struct elf_file *file);

/* False if the binary has none that can be read. Nothing is allocated. */
bool go_table_open(struct go_table *table, struct binary *binary);

/* False if the entry is damaged. */
bool go_table_function(const struct go_table *table, size_t index, struct go_function *function);

/* The index of the function that `address` lies in; false if there is none. */
bool go_table_find(const struct go_table *table, uint64_t address, size_t *index);

/* The end of its code, without the padding after it. */
uint64_t go_function_end(const struct go_table *table, const struct go_function *function);

/* An iterator over one of a function's series of values: `value` holds for the addresses up to `end`. */
struct go_walk {
	uint64_t end;
	int32_t value;

	/* Private. */
	struct reader in;
	uint64_t limit;
	uint8_t instruction_size;
	bool has_started;
};

struct go_walk go_walk_of(const struct go_table *table, const struct go_function *function,
			  enum go_series series);
bool go_walk_next(struct go_walk *walk);

/* The path for a value of GO_FILES, or NULL. */
const char *go_function_file(const struct go_table *table, const struct go_function *function,
			     int32_t number);

struct go_inlined_call {
	const char *name;
	uint64_t site; /* an address whose line is that of the call, and which belongs to the caller */
	uint32_t start_line; /* 0 if unknown */
};

/* For a value of GO_INLINED_CALLS. False if there is no such call. */
bool go_function_inlined_call(const struct go_table *table, const struct go_function *function,
			      int32_t number, struct go_inlined_call *call);
