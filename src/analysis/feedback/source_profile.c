#include "analysis/feedback/source_profile.h"

#include "base/sort.h"

enum {
	FUNCTIONS_AHEAD = 64,
	OLDEST_GCC = 12,
	NEWEST_GCC = 15,
	LINES_WITH_A_DISCRIMINATOR = 200, /* among so many, some have one if the compiler wrote any */
};

enum omission_kind { NO_DEBUG_DATA, NO_DECLARATION, UNFIT_NAME, FOLDED, OMISSION_KINDS };

/* The debug data of one function's instructions. */
struct function_lines {
	struct source_location *lines;
	const struct frame **frames;
	uint32_t *discriminators;
	enum discriminator_form form;
	struct arena arena;
};

struct frame_body {
	const struct frame *frame;
	uint32_t body; /* NO_INDEX if it is left out */
	uint32_t declared_line;
	enum omission_kind omission;
};

struct known_callee {
	struct function_key function;
	const char *name;
};

struct source_builder {
	struct source_profile *profile;
	const struct executions *executions;
	struct debuginfo *debuginfo;
	enum compiler reader;
	struct function_lines located[FUNCTIONS_AHEAD];
	struct table callee_names; /* of struct known_callee */
	struct omission omissions[OMISSION_KINDS];

	/* Of the function that is being added. */
	const struct function_counts *function;
	enum discriminator_form form;
	struct table frames; /* of struct frame_body */
};

static void locate_function(void *context, size_t index, UNUSED unsigned worker)
{
	struct source_builder *builder = context;
	const struct function_counts *function = &builder->executions->functions.items[index];
	struct function_lines *located = &builder->located[index % FUNCTIONS_AHEAD];
	uint32_t count = function->insn_count;

	arena_reset(&located->arena);
	uint64_t *addresses = arena_array(&located->arena, uint64_t, count);
	located->lines = arena_array(&located->arena, struct source_location, count);
	located->frames = arena_array(&located->arena, const struct frame *, count);
	located->discriminators = arena_array(&located->arena, uint32_t, count);
	for (uint32_t i = 0; i < count; i++)
		addresses[i] = function->insns[i].address;
	debuginfo_discriminated_lines(builder->debuginfo, addresses, count, located->lines,
				      located->discriminators);
	debuginfo_locate(builder->debuginfo, addresses, count, NULL, located->frames);
	located->form =
		discriminator_form_at(builder->executions->image, function->symbol->start, builder->reader);
}

static const char *name_of(struct source_builder *builder, struct function_key function)
{
	bool is_new;
	struct known_callee *known = table_insert(&builder->callee_names, &function, &is_new);

	if (is_new)
		known->name = source_name_of_function(&builder->profile->names, function, builder->reader);
	return known->name;
}

static struct body_position position_in(const struct frame_body *frame, uint32_t line, uint32_t discriminator)
{
	return (struct body_position){ (uint16_t)(line - frame->declared_line), (uint16_t)discriminator };
}

static struct frame_body know_frame(struct source_builder *builder, const struct frame *frame)
{
	const struct frame_body *found = table_find(&builder->frames, &frame);

	if (found)
		return *found;
	struct frame_origin origin = debuginfo_frame_origin(builder->debuginfo, frame);
	struct frame_body known = { frame, NO_INDEX, origin.declared_line, NO_DECLARATION };
	struct body_key key = { .caller = NO_INDEX };

	if (frame->caller) {
		struct frame_body caller = know_frame(builder, frame->caller);

		if (caller.body == NO_INDEX)
			return caller;
		key = (struct body_key){
			source_name_of_inlined(&builder->profile->names, frame, origin, builder->reader),
			caller.body,
			position_in(&caller, frame->call.line,
				    discriminator_decode(origin.call_discriminator, builder->form).block)
		};
	} else {
		key.name = name_of(builder, (struct function_key){ builder->executions->image,
								   builder->function->symbol });
	}
	if (!key.name)
		known.omission = UNFIT_NAME;
	else if (origin.declared_line || (origin.is_artificial && builder->reader == COMPILER_LLVM))
		known.body = table_number(&builder->profile->bodies, &key);
	*(struct frame_body *)table_insert(&builder->frames, &frame, NULL) = known;
	return known;
}

static struct body_counts *body_at(const struct source_builder *builder, uint32_t index)
{
	return table_at(&builder->profile->bodies, index);
}

/* Returns the index of its line; NO_INDEX if it is left out. */
static uint32_t add_insn(struct source_builder *builder, const struct function_lines *located, uint32_t index)
{
	const struct insn_count *insn = &builder->function->insns[index];
	struct frame_body frame = { .body = NO_INDEX,
				    .omission = located->lines[index].file ? NO_DECLARATION : NO_DEBUG_DATA };

	if (located->frames[index] && located->lines[index].file)
		frame = know_frame(builder, located->frames[index]);
	if (frame.body == NO_INDEX) {
		builder->omissions[frame.omission].executed += insn->count;
		return NO_INDEX;
	}
	struct discriminator discriminator =
		discriminator_decode(located->discriminators[index], builder->form);
	struct line_counts_key key = { frame.body,
				       position_in(&frame, located->lines[index].line, discriminator.block) };
	uint32_t number = table_number(&builder->profile->lines, &key);
	struct line_counts *line = table_at(&builder->profile->lines, number);
	uint64_t before = line->clone == builder->function ? line->clone_count : 0;

	line->clone = builder->function;
	line->clone_count = MAX(before, insn->count * discriminator.repeats);
	line->count += line->clone_count - before;
	body_at(builder, frame.body)->total += insn->count * insn->length;
	return number;
}

static void add_callee(struct source_builder *builder, const struct transfer *transfer, uint32_t line)
{
	struct function_key callee = transfer->key.callee;

	/* GCC would take a direct call's target for that of an indirect call on the same line. */
	if (!callee.symbol || is_split_off(callee.symbol) ||
	    (builder->reader == COMPILER_GCC && !transfer->is_indirect))
		return;
	struct callee_counts_key key = { name_of(builder, callee), line };
	if (key.name)
		((struct callee_counts *)table_insert(&builder->profile->callees, &key, NULL))->count +=
			transfer->count;
}

static bool add_function(void *context, size_t index)
{
	struct source_builder *builder = context;
	const struct function_counts *function = builder->function =
		&builder->executions->functions.items[index];
	const struct function_lines *located = &builder->located[index % FUNCTIONS_AHEAD];
	struct function_key key = { builder->executions->image, function->symbol };
	uint32_t next = 0;

	if (binary_symbol_is_folded(key.image->binary, key.symbol)) {
		builder->omissions[FOLDED].executed += function->executed;
		return true;
	}
	builder->form = located->form;
	table_clear(&builder->frames);
	for (uint32_t i = 0; i < function->insn_count; i++) {
		uint32_t line = add_insn(builder, located, i);

		for (; next < function->transfer_count &&
		       function->transfers[next].key.from <= function->insns[i].address;
		     next++)
			if (line != NO_INDEX)
				add_callee(builder, &function->transfers[next], line);
	}
	struct body_key own = { name_of(builder, key), .caller = NO_INDEX };
	struct body_counts *body = table_find(&builder->profile->bodies, &own);
	if (body && !is_split_off(key.symbol))
		body->entries += function->entries;
	return true;
}

static bool lacks_discriminators(const struct source_profile *profile)
{
	table_for_each (const struct line_counts, line, &profile->lines)
		if (line->key.position.discriminator)
			return false;
	return profile->lines.count >= LINES_WITH_A_DISCRIMINATOR;
}

/* Goes by the compiler of the hottest function. */
static void warn_of_build(const struct source_profile *profile, const struct executions *executions,
			  enum compiler reader)
{
	const struct function_counts *hottest = executions->functions.items;

	vec_for_each (function, &executions->functions)
		hottest = function->executed > hottest->executed ? function : hottest;
	if (!debuginfo_producer_at(image_debuginfo(executions->image), hottest->symbol->start))
		return;
	unsigned gcc_version = gcc_version_at(executions->image, hottest->symbol->start);
	if ((reader == COMPILER_GCC) != (gcc_version > 0))
		warnings_add(
			executions->code->warnings,
			"%s was %sbuilt by GCC, and compilers differ in what they inline and how they number "
			"blocks. Record a build by the compiler that will read the profile.",
			executions->image->name, gcc_version ? "" : "not ");
	else if (gcc_version && (gcc_version < OLDEST_GCC || gcc_version > NEWEST_GCC))
		warnings_add(executions->code->warnings,
			     "%s was built by GCC %u, but the profile is in the form that GCC %d to %d read. "
			     "Use one "
			     "of those.",
			     executions->image->name, gcc_version, OLDEST_GCC, NEWEST_GCC);
	else if (!gcc_version && lacks_discriminators(profile))
		warnings_add(
			executions->code->warnings,
			"%s has no discriminators, so the blocks of a line share one count. A build with "
			"-fdebug-info-for-profiling gives a better profile.",
			executions->image->name);
}

struct error *source_profile_build(struct source_profile *profile, const struct executions *executions,
				   enum compiler reader)
{
	struct image *image = executions->image;
	struct source_builder builder = {
		profile, executions, image_debuginfo(image), reader,
		.callee_names = TABLE_OF(struct known_callee, function),
		.omissions = {
			[NO_DEBUG_DATA].why = "it has no debug data. Build with -g, or give the debug file with --search-path",
			[NO_DECLARATION].why = "its debug data do not say on which line a function starts. Unless it is assembly code, build with -g, or add -fdebug-info-for-profiling to -gline-tables-only",
			[UNFIT_NAME].why = "the format cannot hold the names of its functions",
			[FOLDED].why = "the linker folded functions of equal code into one. Link without --icf",
		},
		.frames = TABLE_OF(struct frame_body, frame),
	};

	*profile =
		(struct source_profile){ TABLE_OF(struct body_counts, key), TABLE_OF(struct line_counts, key),
					 .callees = TABLE_OF(struct callee_counts, key) };
	if (binary_has_section(image->binary, ".pseudo_probe"))
		return error_create("%s has pseudo probes, and this profile goes by lines. Build it without "
				    "-fpseudo-probe-for-profiling",
				    image->request.path);
	if (builder.debuginfo) {
		debuginfo_prepare(&builder.debuginfo, 1, DEBUG_LINES | DEBUG_FRAMES,
				  executions->code->threads);
		parallel_ordered(executions->code->threads, executions->functions.count, FUNCTIONS_AHEAD,
				 locate_function, add_function, &builder);
		warn_of_build(profile, executions, reader);
	} else {
		builder.omissions[NO_DEBUG_DATA].executed = executions->executed;
	}
	for (size_t i = profile->bodies.count; i--;)
		if (body_at(&builder, i)->key.caller != NO_INDEX)
			body_at(&builder, body_at(&builder, i)->key.caller)->total +=
				body_at(&builder, i)->total;
	array_for_each (located, builder.located, FUNCTIONS_AHEAD)
		arena_deinit(&located->arena);
	table_deinit(&builder.callee_names);
	table_deinit(&builder.frames);
	return executions_report_omissions(executions, builder.omissions, OMISSION_KINDS);
}

void source_profile_deinit(struct source_profile *profile)
{
	table_deinit(&profile->bodies);
	table_deinit(&profile->lines);
	table_deinit(&profile->callees);
	names_deinit(&profile->names);
}
