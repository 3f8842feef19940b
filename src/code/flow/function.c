#include "code/flow/function.h"

enum { USUAL_INSN_LENGTH = 4, LANDMARK_BYTES = 4 };

/* Appends a part's instructions. `*room` is how many the function's array can hold. */
static void decode_part(struct function *function, struct function_part *part, size_t *room,
			struct arena *arena)
{
	struct insn_walk walk = { function->image->isa, function->image->binary, part->code,
				  part->symbol->start, 0 };
	uint32_t *landmarks = arena_array(arena, uint32_t, part->code.size / LANDMARK_BYTES + 1);
	size_t marked = 0;

	part->first = function->insn_count;
	part->landmarks = landmarks;
	while (walk.code.size) {
		if (function->insn_count == *room) {
			*room += *room / 2;
			function->insns =
				memcpy(arena_take(arena, *room * sizeof(struct insn)), function->insns,
				       function->insn_count * sizeof *function->insns);
		}
		insn_walk_next(&walk, &function->insns[function->insn_count]);
		while (marked * LANDMARK_BYTES < part->code.size - walk.code.size)
			landmarks[marked++] = function->insn_count;
		function->insn_count++;
	}
	part->count = function->insn_count - part->first;
}

struct span function_part_code(const struct image *image, const struct symbol *part)
{
	struct span code = binary_bytes(image->binary, part->start);

	code.size = MIN(code.size, part->end - part->start);
	if (code.size <= FUNCTION_MAX_PART_SIZE)
		return code;
	warnings_add(image->warnings,
		     "%s: %s is larger than the limit of %d MiB, so it has no listing and no types. `hotlens "
		     "report -s symoff` shows its hot addresses",
		     image->name, binary_symbol_name(image->binary, part), FUNCTION_MAX_PART_SIZE >> 20);
	return (struct span){ 0 };
}

bool function_decode(struct function *function, struct image *image, const struct symbol *symbol,
		     struct arena *arena)
{
	const struct symbol *symbols[FUNCTION_MAX_PARTS];
	size_t size = 0;

	*function = (struct function){ .image = image };
	if (!function_has_code(image, symbol))
		return false;
	size_t count = binary_function_parts(image->binary, symbol, symbols, ARRAY_SIZE(symbols));
	function->parts = arena_array(arena, struct function_part, count);
	for (size_t i = 0; i < count; i++) {
		struct function_part part = { symbols[i], function_part_code(image, symbols[i]), 0, 0, NULL };

		if (part.code.size)
			function->parts[function->part_count++] = part;
		size += part.code.size;
	}

	size_t room = size / USUAL_INSN_LENGTH + size / 16 + 16;
	function->insns = arena_take(arena, room * sizeof(struct insn));
	for (uint32_t i = 0; i < function->part_count; i++)
		decode_part(function, &function->parts[i], &room, arena);
	return function->insn_count > 0;
}

uint32_t function_insn_at(const struct function *function, uint64_t address)
{
	array_for_each (part, function->parts, function->part_count) {
		uint64_t offset = address - part->symbol->start;

		if (offset >= part->code.size)
			continue;
		uint32_t index = part->landmarks[offset / LANDMARK_BYTES];
		while (index + 1 < part->first + part->count && function->insns[index + 1].address <= address)
			index++;
		return index;
	}
	return NO_INDEX;
}

struct function_key function_key_of(struct image *image, const struct symbol *symbol)
{
	struct function_key key = { image, NULL };

	if (symbol)
		binary_function_parts(image->binary, symbol, &key.symbol, 1);
	return key;
}

void function_locate(const struct function *function, struct source_location *lines,
		     const struct frame **frames, struct arena *scratch)
{
	struct debuginfo *debuginfo = image_debuginfo(function->image);
	uint64_t *addresses = arena_array(scratch, uint64_t, function->insn_count);

	for (uint32_t i = 0; i < function->insn_count; i++)
		addresses[i] = function->insns[i].address;
	for (const struct function_part *part = function->parts;
	     debuginfo && part < function->parts + function->part_count; part++)
		debuginfo_locate(debuginfo, addresses + part->first, part->count,
				 lines ? lines + part->first : NULL, frames ? frames + part->first : NULL);
}

bool insn_targets_parts(const struct insn *insn, const struct symbol *const *parts, size_t count)
{
	for (size_t i = 0; i < count && insn_has_target(insn); i++)
		if (insn->target >= parts[i]->start && insn->target < parts[i]->end)
			return true;
	return false;
}
