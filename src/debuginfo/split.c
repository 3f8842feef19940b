/* Split DWARF: the binary has a skeleton of each unit, and a .dwo file or a .dwp package has the rest. */
#include "debuginfo/internal.h"

/* Where an archive has the package, whatever it calls the binary. */
#define PACKAGE_IN_ARCHIVE "dwp"

/* What a skeleton says of its split unit. `name` is NULL for any other unit. */
struct split_link {
	const char *name, *folder;
	uint64_t id;
};

static struct split_link link_of(struct dwarf_unit *unit)
{
	struct attributes attributes;

	if (!unit_root_attributes(unit, &attributes))
		return (struct split_link){ 0 };
	return (struct split_link){ attribute_text(&attributes, AT_SPLIT_NAME),
				    attribute_text(&attributes, AT_FOLDER),
				    attribute_number(&attributes, AT_SPLIT_ID, unit->signature) };
}

/* Takes `path`. NULL if that is no ELF file. */
static struct dwarf_file *open_split_file(struct debuginfo *debuginfo, char *path)
{
	struct elf_file *elf = elf_file_open(path, NULL);

	free(path);
	if (!elf)
		return NULL;
	struct dwarf_file *file = xcalloc(1, sizeof *file);
	dwarf_file_init(file, elf, true, debuginfo->warnings);
	pthread_mutex_lock(&debuginfo->lock);
	vec_push(&debuginfo->split_files, file);
	pthread_mutex_unlock(&debuginfo->lock);
	return file;
}

void split_files_deinit(struct debuginfo *debuginfo)
{
	vec_for_each (file, &debuginfo->split_files) {
		dwarf_file_deinit(*file);
		elf_file_close((struct elf_file *)(*file)->sections.file);
		free(*file);
	}
	vec_deinit(&debuginfo->split_files);
}

/* The path of a file that `name` gives from the DWARF file's real folder, to be freed. */
static char *path_from_own(const struct debuginfo *debuginfo, const char *folder, const char *name)
{
	char *path = folder && *folder && *name != '/' ? xasprintf("%s/%s", folder, name) : xstrdup(name);

	if (*path == '/')
		return path;
	char *real = realpath(debuginfo->own.sections.file->path, NULL);
	char *whole = path_beside(real ? real : debuginfo->own.sections.file->path, path);
	free(real);
	free(path);
	return whole;
}

static struct dwarf_file *package_of(struct debuginfo *debuginfo)
{
	if (once_begin(&debuginfo->package_found)) {
		const char *paths[] = { debuginfo->own.sections.file->path, binary_path(debuginfo->binary) };

		for (size_t i = 0; i < ARRAY_SIZE(paths) && !debuginfo->package; i++)
			if (paths[i])
				debuginfo->package =
					open_split_file(debuginfo, xasprintf("%s.dwp", paths[i]));
		if (!debuginfo->package)
			debuginfo->package = open_split_file(
				debuginfo, path_from_own(debuginfo, NULL, PACKAGE_IN_ARCHIVE));
		once_end(&debuginfo->package_found);
	}
	return debuginfo->package;
}

/* Before DWARF 5 a unit has its id in its root, and not in its header. */
static struct dwarf_unit *unit_in(struct dwarf_file *file, uint64_t id)
{
	struct dwarf_unit *unit = file ? dwarf_file_unit_signed(file, id) : NULL;
	size_t count;

	if (unit || !file)
		return unit;
	unit = dwarf_file_units(file, &count);
	return count && link_of(unit).id == id ? unit : NULL;
}

static struct dwarf_unit *find_split_unit(struct debuginfo *debuginfo, struct split_link link)
{
	struct dwarf_unit *unit = unit_in(package_of(debuginfo), link.id);
	const char *folders[] = { NULL, link.folder };

	for (size_t i = 0; i < ARRAY_SIZE(folders) && !unit; i++)
		unit = unit_in(open_split_file(debuginfo, path_from_own(debuginfo, folders[i], link.name)),
			       link.id);
	if (!unit)
		warnings_add(debuginfo->warnings,
			     "%s: some of its .dwo files are missing or of another build, so inlined "
			     "functions and types are unknown there; put them or its .dwp file beside it, or "
			     "back where they were built",
			     debuginfo->own.sections.file->path);
	return unit;
}

struct dwarf_unit *follow_skeleton(struct debuginfo *debuginfo, struct dwarf_unit *unit)
{
	if (once_begin(&unit->split_found)) {
		struct split_link link = link_of(unit);

		unit->split = link.name ? find_split_unit(debuginfo, link) : NULL;
		if (unit->split)
			unit->split->skeleton = unit;
		once_end(&unit->split_found);
	}
	return unit->split ? unit->split : unit;
}

void debuginfo_split_files(struct debuginfo *debuginfo, split_file_visitor *visit, void *context)
{
	size_t count;
	struct dwarf_unit *units = dwarf_file_units(&debuginfo->own, &count);
	bool uses_package = false;

	for (size_t i = 0; i < count; i++) {
		const struct dwarf_file *file = follow_skeleton(debuginfo, &units[i])->file;
		const char *name = link_of(&units[i]).name;

		if (file == debuginfo->package)
			uses_package = true;
		else if (file->sections.is_split && name && *name != '/' && !strstr(name, "../"))
			visit(context, name, file->sections.file->path);
	}
	if (uses_package)
		visit(context, PACKAGE_IN_ARCHIVE, debuginfo->package->sections.file->path);
}

void split_files_list(const struct debuginfo *debuginfo, struct input_files *inputs)
{
	vec_for_each (file, &debuginfo->split_files)
		input_files_add(inputs, (*file)->sections.file->path, INPUT_READ);
}
