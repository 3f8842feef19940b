/*
 * A running kernel as /proc shows it, live or in a copy: kallsyms for its names and kcore for its code. It is
 * used only if it is the recorded build. It may be of another boot, with all at other addresses, so the
 * kernel and each module have a bias from their addresses to the view's.
 */
#pragma once

#include "binary/internal.h"

/* The kernel proper, or a module. */
struct kernel_part {
	const char *name; /* "" for the kernel */
	struct range code, data;
};

struct kernel_view {
	char *path; /* of kallsyms */
	struct buffer text; /* of kallsyms, cut into the symbols' names */
	struct buffer copy; /* uncut, for an archive */
	struct once copied;
	struct symbol_table code, data;
	VEC(struct kernel_part) parts;
	VEC(struct symbol) bounds; /* "_text" and its like, which may lose to an alias or name no code */

	char *core_path; /* NULL if there is no kcore */
	int core;
	struct binary_format core_format;
	VEC(GElf_Phdr) core_segments;
};

/* view.c: finds the view on first use. NULL if there is none. */
struct kernel_view *kernel_view_get(struct binary_finder *finder);
void kernel_view_destroy(struct kernel_view *view);

/* The id in a file of ELF notes under /sys; none if it cannot be read. */
struct build_id live_build_id(const char *path);

/* Whether the recorded kernel is the build that runs here now. */
bool kernel_is_live(const struct binary_finder *finder);

/* Finds what to add to the recorded kernel's addresses to get the view's. False if that is unknown. */
bool kernel_view_bias(const struct kernel_view *view, const struct binary_request *kernel, uint64_t *bias);

/* kallsyms.c. False if the file cannot be read, or hides its addresses. The user may name a pipe. */
bool kallsyms_read(struct kernel_view *view, const char *path, bool is_named);
const struct kernel_part *kernel_view_part(const struct kernel_view *view, const char *name);

/* The address of a symbol, or 0; and the symbol at an address with the offset into it, or NULL. */
uint64_t kernel_view_address(const struct kernel_view *view, const char *name);
const char *kernel_view_name(const struct kernel_view *view, uint64_t address, uint64_t *offset);

/* kcore.c */
void kcore_open(struct kernel_view *view, const char *path);

/* Takes the binary's `code` from kcore from now on, if it has the start of it. */
void kcore_attach(struct binary *binary, struct range code);

/* As binary_bytes(), for what is attached. */
struct span patched_bytes(struct binary *binary, uint64_t address);

/* kernel.c: adds a table of the view's, at the binary's own addresses. */
void add_listed_symbols(const struct binary *binary, const struct symbol_table *listed,
			struct symbol_table *table);

/* Makes the binary that part of the view, for want of a file. Its addresses are then the view's. */
void load_from_view(struct binary *binary, const struct kernel_part *part);

/* module.c: "nf_tables" from "[nf_tables]" or from ".../nf-tables.ko.xz". To be freed. */
char *module_name(const char *path);
