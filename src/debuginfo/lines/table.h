/*
 * One unit's line table, DWARF 2 to 5. Its rows are never stored, for they would outweigh all else in
 * memory. The program is run once, leaving a bookmark every few rows, and a question runs it on from there.
 */
#pragma once

#include "debuginfo/dwarf/sections.h"
#include "debuginfo/range_map.h"
#include "debuginfo/sources/declarations.h"
#include "debuginfo/sources/files.h"

/* The registers of the line machine that matter here. */
struct line_row {
	uint64_t address;
	uint32_t file, line, discriminator;
};

struct line_table {
	struct dwarf_sections *sections;
	struct source_files *known_files;
	uint64_t offset;
	const char *unit_folder;

	struct once header_read, indexed;
	struct reader program;
	uint8_t instruction_size, opcode_base;
	struct span operand_counts;
	struct line_step {
		int16_t line;
		uint16_t address;
	} steps[256]; /* what each special opcode adds */
	VEC(const char *) folders;
	VEC(struct line_file {
		const char *name;
		uint64_t folder;
		const uint8_t *md5;
		_Atomic(const struct source_file *) known;
	}) files;

	struct range_map ranges; /* to indices in `bookmarks` */
	VEC(struct bookmark {
		struct line_row row;
		size_t next_opcode;
	}) bookmarks;
};

/* header.c. The caller sets the first four members of a zeroed table. */
void line_table_read_header(struct line_table *table);
void line_table_deinit(struct line_table *table);

/* By the number that rows and attributes have for it; NULL if there is none. */
const struct source_file *line_table_file(struct line_table *table, uint64_t number);

/* program.c: fills `ranges`, less the code that the linker dropped, which `binary` does not have. */
void line_table_index(struct line_table *table, const struct binary *binary);

/* Finds the line at each of `addresses`, which ascend. The table must be indexed. `discriminators` may be
 * NULL. */
void line_table_locate(struct line_table *table, const uint64_t *addresses, size_t count,
		       struct source_location *locations, uint32_t *discriminators);

/* Adds the places in `file` that the rows at `addresses` name. The table must be indexed. */
void line_table_positions(struct line_table *table, struct range addresses, const struct source_file *file,
			  code_positions *positions);
