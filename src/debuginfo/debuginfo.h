/*
 * A binary's debug data: lines, inlined frames and source files. Sections are inflated, and units read, when
 * they are first needed. Any thread may ask. What is returned lives as long as the debuginfo.
 */
#pragma once

#include "base/naming/forms.h"
#include "binary/binary.h"

/* A source file. A debuginfo has one for each distinct path, so files can be compared as pointers. */
struct source_file {
	const char *path; /* with the compilation folder, and without "." and ".." where they can go */
	bool has_md5;
	uint8_t md5[16];
};

struct source_location {
	const struct source_file *file; /* NULL if unknown */
	uint32_t line; /* 0 if unknown, or if the compiler made the code up */
};

/* A function's body, or one copy of an inlined function. Frames can be compared as pointers. */
struct frame {
	const struct frame *caller; /* what this is inlined into; NULL for the body */
	const char *name; /* with namespaces and classes, without parameters */
	const char *linkage_name; /* may be NULL */
	struct source_location call; /* where `caller` calls it */
	unsigned depth; /* 0 for the body */
	enum name_style style; /* of `name` */
};

/* What a job will ask for, so that the sections for it can be inflated side by side. */
enum debug_need {
	DEBUG_LINES = 1 << 0,
	DEBUG_FRAMES = 1 << 1,
	DEBUG_TYPES = 1 << 2,
	DEBUG_OBJECTS = 1 << 3, /* the symbols of data, which are read beside the sections */
};

struct debuginfo;

/* Cheap: it finds the debug file, and reads none of it. NULL if the binary has no debug data. */
struct debuginfo *debuginfo_open(struct binary *binary, struct warnings *warnings);
void debuginfo_close(struct debuginfo *debuginfo);

/*
 * Inflates and indexes, on `threads` threads, what the first questions to each of `list` will need. It only
 * saves time. Not to be called from inside a parallel loop. Entries may be NULL.
 */
void debuginfo_prepare(struct debuginfo *const *list, size_t count, unsigned needs, unsigned threads);

/* The innermost line, as addr2line gives it. */
struct source_location debuginfo_line_at(struct debuginfo *debuginfo, uint64_t address);

/* The innermost frame, or NULL. */
const struct frame *debuginfo_frame_at(struct debuginfo *debuginfo, uint64_t address);

/* Lines and frames for many `addresses`, which ascend; far cheaper. Either output may be NULL. */
void debuginfo_locate(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
		      struct source_location *lines, const struct frame **frames);

/* Those lines, with the numbers by which the compiler tells apart the blocks of one line. */
void debuginfo_discriminated_lines(struct debuginfo *debuginfo, const uint64_t *addresses, size_t count,
				   struct source_location *lines, uint32_t *discriminators);

/* Where a frame's function is declared. */
struct source_location debuginfo_frame_declaration(struct debuginfo *debuginfo, const struct frame *frame);

/* The same, also for a lambda, and with what tells the functions of one line apart. */
struct frame_definition {
	struct source_location place;
	uint32_t column; /* 0 if unknown */
	const char *plain_name; /* without scopes; may be NULL */
};

struct frame_definition debuginfo_frame_definition(struct debuginfo *debuginfo, const struct frame *frame);

/* What a compiler needs to find a frame again. All of it is zero for a frame that is not from DWARF. */
struct frame_origin {
	const char *plain_name; /* without scopes; may be NULL */
	uint32_t declared_line;
	uint32_t call_discriminator;
	bool is_artificial; /* the compiler made the function up, and if it is LLVM counts its lines from 0 */
};

struct frame_origin debuginfo_frame_origin(struct debuginfo *debuginfo, const struct frame *frame);

/* The compiler of the function at an address and, as GCC writes it, its flags. NULL if unknown. */
const char *debuginfo_producer_at(struct debuginfo *debuginfo, uint64_t address);

/* Gets a split DWARF file's path, and its name relative to the folder of the main DWARF file. */
typedef void split_file_visitor(void *context, const char *name, const char *path);

/* Visits the .dwo and .dwp files that are found and can be moved with the DWARF file. */
void debuginfo_split_files(struct debuginfo *debuginfo, split_file_visitor *visit, void *context);

/* Adds the files that were read so far, and the source files that they name. Not while other threads ask. */
void debuginfo_list_inputs(const struct debuginfo *debuginfo, struct input_files *inputs);
