#include "view/layout/layout_view.h"

#include "analysis/layout/gain.h"
#include "analysis/ownership.h"
#include "base/naming/short_names.h"
#include "code/symbol_names.h"
#include "perfdata/header/features.h"
#include "profile/fields.h"
#include "view/layout/declaration.h"
#include "view/layout/wording.h"
#include "view/nearest.h"
#include "view/types/outline.h"
#include "view/why/wording.h"

struct layout_builder {
	struct layout_view *view;
	struct code_store *code;
	const struct profile *profile; /* moved for skid */
	const struct layout_causes *causes;
	const struct layout_options *options;
	struct sources *sources;
	struct arena *arena;
};

static struct code_label label_of(struct resolved_address resolved)
{
	struct debuginfo *debuginfo = image_debuginfo(resolved.image);
	struct code_label label = { resolved, .function = resolved_function_name(resolved) };

	if (!debuginfo)
		return label;
	label.line = debuginfo_line_at(debuginfo, resolved.address);
	for (const struct frame *frame = debuginfo_frame_at(debuginfo, resolved.address);
	     frame && frame->caller && file_is_foreign(label.line.file); frame = frame->caller)
		label.line = frame->call;
	return label;
}

static void add_names(struct member_names *list, const struct piece *piece, struct arena *arena)
{
	array_for_each (member, piece->members, piece->count)
		list->names[list->count++] = member->name ? member->name : member_declaration(member, arena);
}

static struct member_names empty_list(const struct shape *shape, struct arena *arena)
{
	return (struct member_names){ arena_array(arena, const char *, shape->type->member_count), 0 };
}

static void add_regions(struct layout_type *type, const struct advice *advice, struct arena *arena)
{
	const struct access_pattern *pattern = &advice->pattern;

	array_for_each (region, pattern->regions, pattern->region_count) {
		struct layout_region *row = vec_add(&type->regions);

		*row = (struct layout_region){ label_of(region->region->resolved),
					       region->region->is_loop,
					       region->region->has_callees,
					       region->region->heat,
					       pattern_lines(pattern, region, &advice->before),
					       pattern_lines(pattern, region, &advice->after),
					       empty_list(&advice->shape, arena) };
		for (uint32_t i = 0; i < region->piece_count; i++)
			add_names(&row->members, &advice->shape.pieces[region->pieces[i]], arena);
	}
}

static void add_members(struct layout_type *type, const struct advice *advice, struct arena *arena)
{
	const struct shape *shape = &advice->shape;

	type->hot_members = empty_list(shape, arena);
	type->cold_members = empty_list(shape, arena);
	for (uint32_t i = 0; i < shape->count; i++) {
		uint32_t index = advice->after.order[i];
		const struct piece *piece = &shape->pieces[index];

		if (advice->split.kind)
			add_names(advice->split.is_hot[index] ? &type->hot_members : &type->cold_members,
				  piece, arena);
		array_for_each (member, piece->members, piece->count) {
			uint64_t bit = advice->after.bits[member - shape->type->members];
			const char *declaration = member_declaration(member, arena);

			vec_push(&type->members,
				 (struct layout_member){
					 .name = member->name,
					 .declaration = name_shorten_in(arena, declaration),
					 .full_declaration = declaration,
					 .old_offset = member->offset,
					 .offset = bit / 8,
					 .size = member->bit_size ? (bit % 8 + member->bit_size + 7) / 8
								  : member->type->size,
					 .bit_size = member->bit_size,
					 .bit_offset = bit % 8,
					 .alignment = piece->raised_alignment,
					 .is_hot = advice->pattern.piece_heat[index] > 0,
					 .held = wording_of_hold(piece),
				 });
		}
	}
}

static struct layout_size size_of(const struct arrangement *arrangement, const struct shape *shape)
{
	return (struct layout_size){ arrangement->size, arrangement_holes(arrangement, shape),
				     arrangement->alignment };
}

static void add_file(struct member_dependencies *dependencies, const struct source_text *source,
		     struct table *seen)
{
	struct whole_source text = source_text_whole(source);

	if (text.start && table_add(seen, &text.start))
		dependencies_add_file(dependencies, text.start, text.end);
}

/* Those outside the class lie in its own file, or where the lines of their symbols say. */
static void add_constructors(struct layout_builder *builder, struct member_dependencies *dependencies,
			     const struct struct_usage *usage, const struct source_text *own)
{
	struct image *image = usage->regions.count ? usage->regions.items->resolved.image : NULL;
	struct table seen = TABLE_OF_KEYS(void *);
	size_t count = 0;
	const struct symbol *symbols = image ? binary_symbols(image->binary, &count) : NULL;

	add_file(dependencies, own, &seen);
	for (size_t i = 0; i < count && dependencies->unseen_constructors; i++) {
		if (!dependencies_is_constructor(dependencies, symbols[i].raw_name))
			continue;
		const struct source_file *file =
			label_of((struct resolved_address){ image, &symbols[i], symbols[i].start }).line.file;
		if (file)
			add_file(dependencies,
				 sources_open_unchecked(builder->sources, image_debuginfo(image), file),
				 &seen);
	}
	table_deinit(&seen);
}

static void add_type(struct layout_builder *builder, const struct struct_usage *usage)
{
	const struct layout_options *options = builder->options;
	struct debuginfo *debuginfo = NULL;
	struct source_location place = typer_declared_at(builder->code->typer, usage->type, &debuginfo);
	const struct source_text *source =
		place.file ? sources_open_unchecked(builder->sources, debuginfo, place.file) : NULL;
	struct advice_options asked = { builder->view->cache_line, options->pins, options->pin_count,
					.is_foreign = !options->name &&
						      type_is_foreign(builder->code->typer, usage->type,
								      !usage->has_own_user) };
	struct type_definition definition;
	struct member_dependencies dependencies;
	bool is_found = declaration_find(&definition, usage->type, place.line, source, builder->arena);
	struct layout_type *type = vec_add(&builder->view->types);
	struct advice advice;

	if (is_found) {
		dependencies_init(&dependencies, &definition);
		if (dependencies.unseen_constructors && !asked.is_foreign)
			add_constructors(builder, &dependencies, usage, source);
		asked.orders = dependencies.orders.items;
		asked.order_count = dependencies.orders.count;
	}
	advice_make(&advice, usage, &builder->view->sharing, &asked, builder->arena);
	*type = (struct layout_type){
		.name = name_shorten_in(builder->arena, usage->type->name),
		.full_name = usage->type->name,
		.samples = usage->samples,
		.percent = usage->heat,
		.verdict = advice.verdict,
		.changes_layout = verdict_changes_layout(advice.verdict),
		.before = size_of(&advice.before, &advice.shape),
		.after = size_of(&advice.after, &advice.shape),
		.saved = advice.saved,
		.most_gain = advice.most_gain,
		.cause = advice.verdict == VERDICT_NO_STALLS && advice.other_cause != CAUSE_COUNT
				 ? cause_key(advice.other_cause)
				 : NULL,
		.split = advice.split,
		.declaration = declaration_of(&advice, place, is_found ? &definition : NULL, builder->arena),
	};
	add_regions(type, &advice, builder->arena);
	add_members(type, &advice, builder->arena);
	wording_of_type(type, &advice, builder->view->whole, builder->arena);
	if (is_found) {
		wording_of_construction(type, &advice, &dependencies, builder->arena);
		dependencies_deinit(&dependencies);
		definition_deinit(&definition);
	}
}

static bool is_asked_for(const struct layout_options *options, const char *type)
{
	return !options->name || type_name_answers_to(type, options->name);
}

static struct error *check_pin(const struct layout_builder *builder, const struct usage *usage,
			       const char *pin)
{
	vec_for_each (one, &usage->structs) {
		struct shape shape;

		if (!is_asked_for(builder->options, one->type->name))
			continue;
		shape_init(&shape, one->type, builder->arena);
		if (shape_piece_named(&shape, pin))
			return NULL;
	}
	return error_create("--pin %s: no sampled struct%s has a member of that name. `hotlens annotate "
			    "--data-type` lists them",
			    pin, builder->options->name ? " that was asked for" : "");
}

static struct error *check_names(const struct layout_builder *builder, const struct usage *usage)
{
	const struct layout_options *options = builder->options;
	struct nearest nearest = { .typed = options->name };
	struct error *error = NULL;
	bool is_found = !options->name;

	vec_for_each (one, &usage->structs) {
		is_found |= is_asked_for(options, one->type->name);
		if (!is_found)
			nearest_offer(&nearest, name_shorten_in(builder->arena, one->type->name));
	}
	if (!is_found)
		return nearest_error(&nearest, "struct");
	for (size_t i = 0; i < options->pin_count && !error; i++)
		error = check_pin(builder, usage, options->pins[i]);
	return error;
}

static void add_line(struct layout_builder *builder, const struct shared_line *shared)
{
	struct layout_line *line = vec_add(&builder->view->lines);
	char room[COMM_TEXT_SIZE];

	line->line = shared;
	line->most_gain = shared_line_time(shared, builder->causes, builder->profile);
	line->sharers = arena_array(builder->arena, struct layout_sharer, shared->sharers.count);
	vec_for_each (sharer, &shared->sharers)
		line->sharers[sharer - shared->sharers.items] = (struct layout_sharer){
			sharer,
			arena_strdup(builder->arena, machine_comm(builder->profile->machine, sharer->comm,
								  sharer->tid, room)),
			wording_of_data(sharer, builder->arena),
			label_of(code_resolve(builder->code, sharer->ip)),
		};
	wording_of_line(line, builder->view, builder->arena);
}

static void add_all(struct layout_builder *builder, const struct usage *usage)
{
	const struct layout_options *options = builder->options;
	struct layout_view *view = builder->view;

	vec_for_each (one, &usage->structs) {
		if (options->name ? is_asked_for(options, one->type->name)
				  : one->heat >= options->percent_limit)
			add_type(builder, one);
		else
			view->hidden_types += !options->name;
	}
	vec_for_each (line, &view->sharing.lines) {
		bool is_wanted = false;

		vec_for_each (sharer, &line->sharers)
			is_wanted |= is_asked_for(options, data_access_full_type_name(&sharer->access));
		if (is_wanted && (options->name || line->heat >= options->percent_limit))
			add_line(builder, line);
		else
			view->hidden_lines += is_wanted;
	}
	view->sharing_note = wording_of_sharing(&view->sharing, builder->arena);
}

struct error *layout_view_build(struct layout_view *view, struct code_store *code,
				const struct attribution *attribution, struct observations *observations,
				const struct evidence *evidence, const struct layout_options *options)
{
	struct layout_causes causes;
	struct layout_builder builder = {
		view,	     code,    &attribution->profile,
		&causes,     options, sources_create(&options->sources, code->warnings),
		&view->arena
	};
	struct usage usage;

	*view = (struct layout_view){
		.cache_line = options->cache_line ? options->cache_line
						  : feature_cache_line(attribution->profile.recording.header),
		.skid_note = attribution_skid_note(attribution),
	};
	layout_causes_init(&causes, code, attribution->sampled, evidence);
	view->gain_event = causes.findings.event;
	view->whole = wording_of_whole(&causes.findings, &view->arena);
	usage_build(&usage, code, attribution, &causes, view->cache_line);
	sharing_build(&view->sharing, observations, code, attribution, view->cache_line);

	struct error *error = check_names(&builder, &usage);
	if (!error)
		add_all(&builder, &usage);
	if (options->warns_of_sources)
		sources_warn_missing(builder.sources);
	sources_destroy(builder.sources);
	usage_deinit(&usage);
	layout_causes_deinit(&causes);
	return error;
}

void layout_view_ask(struct profile_spec *spec, const struct header *header)
{
	attribution_ask(spec, header, (struct attribution_options){ .finds_types = true });
	spec_add_field(spec, &field_task);
	spec_add_if_recorded(spec, &field_data_source, header);
	layout_causes_ask(spec, header);
}

void layout_view_deinit(struct layout_view *view)
{
	vec_for_each (type, &view->types) {
		vec_deinit(&type->regions);
		vec_deinit(&type->members);
		vec_deinit(&type->notes);
	}
	vec_deinit(&view->types);
	vec_deinit(&view->lines);
	sharing_deinit(&view->sharing);
	arena_deinit(&view->arena);
}
