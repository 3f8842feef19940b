/*
 * The search for a binary's files. Each place is tried in turn, and what lies there is taken if its build id
 * is the one wanted or, with none recorded, if identity.h finds nothing against it, for whichever roles are
 * still empty: code, symbols, DWARF.
 */
#pragma once

#include "binary/internal.h"
#include "binary/search/identity.h"

/*
 * Offers a file to the binary, which keeps or closes it. `file` may be NULL. With no build id to go by, it is
 * accepted only if `is_named`: if it lies where the recording or the user says that the binary does.
 */
void search_offer(struct binary *binary, struct elf_file *file, bool is_named);

/* Offers the file at a path where a program or a library is said to be, or the one that is stored in it. */
void search_at(struct binary *binary, const char *path, enum file_place place);

/* Tries every file in the --search-path folders that has the recorded inode, which a renamed file keeps. */
void search_by_inode(struct binary *binary);

/* Tries the recorded path and its last part in each --search-path folder. */
void search_given_folders(struct binary *binary);

/* Offers the file at a path where the binary is said to be, or one where it merely might be. */
PRINTF_LIKE(2, 3) void search_named(struct binary *binary, const char *format, ...);
PRINTF_LIKE(2, 3) void search_guess(struct binary *binary, const char *format, ...);

/* Tries the places that any kind of binary may be in, until it has code and symbols. */
void search_everywhere(struct binary *binary);

#define NO_BUILD_ID_REMEDY \
	"the recording has no build id for it, so name the folder of the right file with --search-path, or " \
	"record with --buildid-mmap"

/* Sets the binary's problem. `places` are those that its loader tried, and `remedy` is a clause. */
void search_give_up(struct binary *binary, const char *places, const char *remedy);

/* False too if there is no such file, which is the usual case in a search and leaves `*error` NULL. */
bool search_map_if_there(struct mapped_file *file, const char *path, struct error **error);

/* --symfs, or "". */
const char *search_root(const struct binary_finder *finder);

/* Where the file of a recorded path lies under that, to be freed. */
NEVER_NULL char *search_rooted_path(const struct binary_finder *finder, const char *path);

/* Whether the recording was made on this machine, under the kernel release that runs now. */
bool search_is_on_recorded_machine(const struct binary_finder *finder);

/* folders.c: every file under the --search-path folders. */
const folder_file_list *folders_files(struct binary_finder *finder);

/* debuginfod.c: the path of a fetched file, to be freed, or NULL. `source` is for FETCH_SOURCE. */
enum fetch { FETCH_CODE, FETCH_DWARF, FETCH_SOURCE };
char *debuginfod_fetch(struct binary_finder *finder, enum fetch what, struct span build_id,
		       const char *source);
bool debuginfod_is_configured(void);
void debuginfod_destroy(struct debuginfod *debuginfod);
