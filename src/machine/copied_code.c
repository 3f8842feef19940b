#include "machine/copied_code.h"

#include "binary/jit/file.h"

enum { HUGE_PAGE = 2 << 20 };

static const struct binary_request *request_of(const struct machine *machine, const struct mapping *mapping)
{
	return &machine->modules.list.items[mapping->module].request;
}

/* The file whose code was last at an address. The copy is written as data first, which is looked through. */
static const struct mapping *file_code_at(const struct machine *machine, const struct process *process,
					  uint64_t address, uint64_t stamp)
{
	struct space_answer answer = space_find(&process->mappings, address, stamp);

	if (answer.mapping && answer.mapping->is_anonymous && !answer.mapping->is_code && answer.stamps.start)
		answer = space_find(&process->mappings, address, answer.stamps.start - 1);
	return answer.mapping && answer.mapping->is_code &&
			       request_of(machine, answer.mapping)->kind == BINARY_FILE
		       ? answer.mapping
		       : NULL;
}

static bool are_of_one_load(const struct machine *machine, const struct mapping *a, const struct mapping *b)
{
	return a && b && request_of(machine, a)->path == request_of(machine, b)->path &&
	       a->addresses.start - a->offset == b->addresses.start - b->offset;
}

static bool has_jit_compiler(const struct machine *machine, const struct process *process,
			     const struct mapping *anonymous)
{
	struct jit_file map = jit_file_open(machine->finder, request_of(machine, anonymous));
	bool has_map = map.path;

	jit_file_close(&map);
	return has_map || space_has_own_mappings(&process->jit_code);
}

/* The mapping of the code that `anonymous` holds a copy of; an empty one if it holds none. */
static struct mapping copied_part(struct machine *machine, const struct process *process,
				  const struct mapping *anonymous, bool is_writable, uint64_t stamp)
{
	struct range range = anonymous->addresses;
	struct range of_program = range_overlap(range, process->program.addresses);
	bool is_huge = (range.start | range.end) % HUGE_PAGE == 0;

	/* The program itself is never closed. */
	if (of_program.start < of_program.end)
		return is_huge || !has_jit_compiler(machine, process, anonymous)
			       ? mapping_part(&process->program, of_program)
			       : (struct mapping){ 0 };

	const struct mapping *library =
		is_writable ? NULL : file_code_at(machine, process, range.start, stamp);
	if (!library ||
	    !are_of_one_load(machine, library, file_code_at(machine, process, range.end - 1, stamp)) ||
	    (!is_huge && has_jit_compiler(machine, process, anonymous)))
		return (struct mapping){ 0 };
	struct mapping part = mapping_part(library, range);
	if (!is_huge)
		part.module = modules_add_presumed_copy(&machine->modules, library->module);
	return part;
}

void map_anonymous_code(struct machine *machine, struct process *process, const struct mapping *anonymous,
			bool is_writable, uint64_t stamp)
{
	struct mapping copied = copied_part(machine, process, anonymous, is_writable, stamp);

	space_add(&process->mappings, anonymous, stamp, &machine->mapping_arena);
	space_add(&process->mappings, &copied, stamp, &machine->mapping_arena);
}

void map_file_code(struct machine *machine, struct process *process, const struct mapping *file,
		   uint64_t stamp)
{
	const struct mapping *gap = space_find(&process->mappings, file->addresses.start - 1, stamp).mapping;

	if (!process->program.module)
		process->program = *file;
	if (gap && gap->is_anonymous && gap->is_code && gap->addresses.end == file->addresses.start &&
	    are_of_one_load(machine, file, file_code_at(machine, process, gap->addresses.start - 1, stamp))) {
		struct mapping part = mapping_part(file, gap->addresses);

		space_add(&process->mappings, &part, stamp, &machine->mapping_arena);
	}
	space_add(&process->mappings, file, stamp, &machine->mapping_arena);
}
