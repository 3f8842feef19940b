/* Split DWARF: the binary has a skeleton of each unit, and libdw reads the rest from a .dwo file. */
#include <dwarf.h>
#include <sys/stat.h>

#include "binary/debug_files.h"
#include "debuginfo/internal.h"

/* NULL if the unit is no skeleton. */
static const char *split_name(Dwarf_Die *unit)
{
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) || type != DW_UT_skeleton)
		return NULL;
	return die_text(unit, dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
}

/* Takes `path`. */
static char *seen_from(const char *file, char *path)
{
	if (*path == '/')
		return path;
	char *whole = path_beside(file, path);
	free(path);
	return whole;
}

/*
 * The first of the places that libdw tries to have a file, to be freed. NULL if none has, or if one has
 * something else, such as a FIFO, on which libdw would wait for ever.
 */
static char *find_split_file(const struct debuginfo *debuginfo, Dwarf_Die *unit, const char *name)
{
	char *real = realpath(debuginfo->own.file->path, NULL), *found = NULL;
	const char *own = real ? real : debuginfo->own.file->path, *folder = die_text(unit, DW_AT_comp_dir);
	char *paths[] = { seen_from(own, xstrdup(name)), seen_from(own, xasprintf("%s/%s", folder, name)) };
	bool is_safe = true;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct stat status;
		bool exists = stat(paths[i], &status) == 0;

		is_safe &= !exists || S_ISREG(status.st_mode);
		if (exists && !found)
			found = paths[i];
		else
			free(paths[i]);
	}
	free(real);
	if (is_safe)
		return found;
	free(found);
	return NULL;
}

void follow_skeleton(struct debuginfo *debuginfo, Dwarf_Die *unit)
{
	const char *name = split_name(unit);
	Dwarf_Die split = { 0 };

	if (!name)
		return;
	char *path = find_split_file(debuginfo, unit, name);
	if (path)
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	free(path);
	if (split.addr)
		*unit = split;
	else
		warnings_add(
			debuginfo->warnings,
			"%s: some of its .dwo files are missing or of another build, so inlined functions "
			"and types are unknown there; put them beside it, or back where they were built",
			debuginfo->own.file->path);
}

void debuginfo_split_files(struct debuginfo *debuginfo, split_file_visitor *visit, void *context)
{
	Dwarf *dwarf = worker_dwarf(debuginfo, 0);
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL; dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
		const char *name = unit.addr ? split_name(&unit) : NULL;
		bool can_move = name && *name != '/' && !strstr(name, "../");
		char *path = can_move ? find_split_file(debuginfo, &unit, name) : NULL;

		if (path)
			visit(context, name, path);
		free(path);
	}
}
