#include <assert.h>

#include "analysis/attribution/skid.h"
#include "code/flow/call_sites.h"
#include "code/types/origins/origins.h"
#include "fuzz.h"

/* A changed symbol can make a function of all the file, and there may be many such. */
enum { MOST_SYMBOLS = 256, MOST_INSTRUCTIONS = 2048, ADDRESSES_A_SYMBOL = 16 };

static const struct symbol *first_symbols(const struct binary *binary, size_t *count)
{
	const struct symbol *symbols = binary_symbols(binary, count);

	*count = MIN(*count, MOST_SYMBOLS);
	return symbols;
}

static void survey_address(struct binary *binary, uint64_t address)
{
	const struct symbol *object = binary_object_at(binary, address);
	struct binary_slot slot;
	uint64_t offset;

	fuzz_use_bytes(binary_bytes(binary, address));
	fuzz_use_text(binary_outside_name(binary, address, &offset));
	if (object)
		fuzz_use_text(binary_symbol_name(binary, object));
	if (binary_slot_at(binary, address, &slot))
		fuzz_use_text(slot.symbol);
	binary_address(binary, address);
	binary_code_kind(binary, address);
	binary_section_at(binary, address);
}

static void survey_symbol(struct binary *binary, const struct symbol *symbol, struct arena *arena)
{
	const struct symbol *parts[FUNCTION_MAX_PARTS];
	struct landing_pad *pads;

	fuzz_use_text(binary_symbol_name(binary, symbol));
	fuzz_use_text(binary_symbol_signature(binary, symbol));
	fuzz_use_text(binary_symbol_file(binary, symbol));
	size_t count = binary_function_parts(binary, symbol, parts, ARRAY_SIZE(parts));
	assert(count >= 1 && count <= ARRAY_SIZE(parts));
	binary_landing_pads(binary, symbol, arena, &pads);
	survey_address(binary, symbol->start);
}

void survey_binary(struct binary *binary)
{
	struct binary_cache_file pieces[BINARY_CACHE_FILES_MAX];
	struct arena arena = { 0 };
	size_t count;

	const struct symbol *symbols = first_symbols(binary, &count);
	for (size_t i = 0; i < count; i++) {
		assert(symbols[i].start <= symbols[i].end && (!i || symbols[i - 1].end <= symbols[i].start));
		survey_symbol(binary, &symbols[i], &arena);
	}
	const struct binary_section *sections = binary_sections(binary, &count);
	for (size_t i = 0; i < count; i++) {
		fuzz_use_text(sections[i].name);
		survey_address(binary, sections[i].addresses.start);
	}
	for (count = binary_cache_files(binary, pieces); count; count--)
		fuzz_use_bytes(pieces[count - 1].bytes);
	fuzz_use_text(binary_problem(binary));
	binary_thread_object_at(binary, 0);
	binary_symbol_value(binary, "main");
	arena_deinit(&arena);
}

static void use_place(struct source_location place)
{
	if (place.file)
		fuzz_use_text(place.file->path);
}

static void survey_lines_of(struct debuginfo *debuginfo, const struct symbol *symbol)
{
	uint64_t addresses[ADDRESSES_A_SYMBOL], step = (symbol->end - symbol->start) / ADDRESSES_A_SYMBOL;
	struct source_location lines[ADDRESSES_A_SYMBOL];
	const struct frame *frames[ADDRESSES_A_SYMBOL];
	size_t count = step ? ADDRESSES_A_SYMBOL : 1;

	for (size_t i = 0; i < count; i++)
		addresses[i] = symbol->start + i * step;
	debuginfo_locate(debuginfo, addresses, count, lines, frames);
	for (size_t i = 0; i < count; i++) {
		use_place(lines[i]);
		for (const struct frame *frame = frames[i]; frame; frame = frame->caller) {
			fuzz_use_text(frame->name);
			fuzz_use_text(frame->linkage_name);
			use_place(frame->call);
			use_place(debuginfo_frame_declaration(debuginfo, frame));
		}
	}
}

void survey_lines(struct image *image)
{
	struct debuginfo *debuginfo = image_debuginfo(image);
	size_t count;
	const struct symbol *symbols = first_symbols(image->binary, &count);

	debuginfo_prepare(&debuginfo, 1, DEBUG_LINES, 1);
	for (size_t i = 0; debuginfo && i < count; i++)
		survey_lines_of(debuginfo, &symbols[i]);
}

void survey_type(const struct type *type)
{
	struct buffer text = { 0 };

	if (!type)
		return;
	type_complete(type);
	type_identity(type->bare);
	type_pointer_at(type, type->size / 2);
	type_declare(&text, type, "name");
	for (uint32_t i = 0; i < type->bare->member_count; i++)
		type_declare(&text, type->bare->members[i].type, type->bare->members[i].name);
	buffer_deinit(&text);
}

static void survey_origins(struct origin_finder *finder, const struct function *function,
			   struct typing *typing, struct arena *arena)
{
	struct traced_function *traced = NULL;
	struct function_key key = { function->image, function->parts[0].symbol };

	for (uint32_t insn = 0; insn < function->insn_count; insn++) {
		struct data_access access = typing_access(typing, insn, 0);
		size_t count;

		if (!access_may_have_origin(&access))
			continue;
		traced = traced ? traced : origins_prepare(typing);
		struct data_path path = origin_of_access(finder, traced, insn);
		const struct call_site_entry *site = function_call_sites(key, &count);

		if (path.parameter && count)
			path = origin_in_caller(
				finder,
				(struct resolved_address){ key.image,
							   binary_symbol_at(key.image->binary, site->address),
							   site->address },
				&path);
		path_text(&path, insn % (DETAIL_FULL + 1), arena);
	}
}

static void survey_function(struct typer *typer, struct origin_finder *finder,
			    const struct function *function, struct arena *arena)
{
	struct skid_share shares[SKID_MAX_SHARES];
	struct buffer text = { 0 };
	struct graph graph;
	struct skid skid;

	graph_build(&graph, function, arena);
	skid_init(&skid, function, &graph, NULL, arena);
	struct typing *typing = typer_analyse(typer, function, &graph, 0, arena);
	for (uint32_t insn = 0; insn < function->insn_count; insn++) {
		for (size_t count = skid_shares(&skid, insn, shares); count; count--)
			assert(shares[count - 1].insn < function->insn_count);
		for (unsigned i = 0; i < function->insns[insn].access_count; i++) {
			struct data_access access = typing_access(typing, insn, i);

			data_access_format(&text, &access);
			typing_explain(typing, insn, i, &text);
			if (access.class == CLASS_TYPED)
				survey_type(typer_layout(access.type));
		}
	}
	survey_origins(finder, function, typing, arena);
	buffer_deinit(&text);
}

void survey_functions(struct image *image)
{
	struct typer *typer = typer_create();
	struct arena arena = { 0 };
	struct function function;
	size_t count, instructions = 0;
	const struct symbol *symbols = first_symbols(image->binary, &count);
	const struct code_store code = { .typer = typer };
	struct origin_finder finder;

	origin_finder_init(&finder, &code, 0);
	for (size_t i = 0; i < count && instructions < MOST_INSTRUCTIONS; i++) {
		if (function_decode(&function, image, &symbols[i], &arena))
			survey_function(typer, &finder, &function, &arena);
		instructions += function.insn_count;
		arena_reset(&arena);
	}
	origin_finder_deinit(&finder);
	typer_destroy(typer);
	arena_deinit(&arena);
}
