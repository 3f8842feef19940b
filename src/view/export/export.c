#include "view/export/export.h"

#include "base/text.h"
#include "code/symbol_names.h"

/* Stands above samples without call chains where others have them, so that those do not seem to be roots. */
static const struct place unknown_caller = { .module = MODULE_UNKNOWN, .mode = MODE_USER };

const char *site_function_name(const struct site *frame)
{
	if (frame->inlined)
		return frame->inlined->name;
	return frame->spot.symbol ? symbol_shown_name(frame->spot.image, frame->spot.symbol) : NULL;
}

size_t export_event_column(const struct export_view *export, const struct event *event)
{
	size_t column = 0;

	while (column < export->events.count && export->events.items[column] != event)
		column++;
	return column;
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : a && b ? strcmp(a, b) : a ? 1 : -1;
}

/* One build under two paths is one binary. */
static int compare_images(const struct image *a, const struct image *b)
{
	if (a == b)
		return 0;
	struct build_id a_id = image_build_id(a), b_id = image_build_id(b);
	int order = memcmp(a_id.bytes, b_id.bytes, sizeof a_id.bytes);
	return order || a_id.size ? order : COMPARE(a->index, b->index);
}

static int compare_sites(const struct site *a, const struct site *b)
{
	int order = compare_images(a->spot.image, b->spot.image);

	return order ? order : COMPARE(a->spot.address, b->spot.address);
}

static int compare_accesses(const struct data_access *a, const struct data_access *b)
{
	if (!a || !b)
		return COMPARE(!b, !a);
	int order = strcmp(data_access_type_name(a), data_access_type_name(b));
	if (order || a->class != CLASS_TYPED || b->class != CLASS_TYPED)
		return order;
	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : compare_texts(a->path, b->path);
}

static int compare_samples(const struct export_sample *a, const struct export_sample *b)
{
	int order = COMPARE(a->event->index, b->event->index);

	for (uint32_t i = 0; !order && i < MIN(a->depth, b->depth); i++)
		order = a->sites[i] == b->sites[i] ? 0 : compare_sites(a->sites[i], b->sites[i]);
	order = order ? order : COMPARE(a->depth, b->depth);
	order = order ? order : compare_accesses(a->access, b->access);
	return order ? order : compare_texts(a->comm, b->comm);
}

/* Of samples that become one, the first lends it its paths. */
static int in_order(const void *left, const void *right)
{
	const struct export_sample *a = left, *b = right;
	int order = compare_samples(a, b);

	for (uint32_t i = 0; !order && i < a->depth; i++)
		order = COMPARE(a->sites[i]->place.module, b->sites[i]->place.module);
	return order;
}

static void merge_samples(struct export_view *export)
{
	struct export_sample *all = export->samples.items;
	size_t kept = 0;

	vec_sort(&export->samples, in_order);
	for (size_t i = 0; i < export->samples.count; i++) {
		if (kept && compare_samples(&all[kept - 1], &all[i]) == 0) {
			tally_add(&all[kept - 1].tally, all[i].tally);
			all[kept - 1].weight += all[i].weight;
			continue;
		}
		if (!kept || all[kept - 1].event != all[i].event)
			vec_push(&export->events, all[i].event);
		all[kept++] = all[i];
	}
	export->samples.count = kept;
}

static struct place place_of(const struct export_view *export, size_t hit, enum skid_mode skid)
{
	const struct charges *charges = &export->charges;

	return charges->touches && skid == SKID_MODE_AUTO ? charges->touches[hit].sampled
							  : charges->profile.hits[hit].key.place;
}

static void add_sample(struct export_view *export, size_t index, const struct export_options *options)
{
	const struct hit *hit = &export->charges.profile.hits[index];
	const struct touch *touch = export->charges.touches ? &export->charges.touches[index] : NULL;
	const struct site *own = sites_find(&export->sites, place_of(export, index, options->skid));
	const struct origin *origin = &hit->key.origin;
	char room[COMM_TEXT_SIZE];

	if (!study_admits(export->study, own->spot))
		return;
	struct export_sample sample = {
		.event = study_header(export->study)->events.items[origin->event],
		.access = touch && touch->access.class != CLASS_NO_ACCESS ? &touch->access : NULL,
		.depth = hit->key.stack ? hit->key.stack->depth : 1,
		.tally = hit->tally,
		.weight = hit->weight,
	};
	bool marks_gap = origin->lacks_callers && export->study->profile.events[origin->event].has_callers;
	sample.depth += marks_gap;
	if (options->with_comms)
		sample.comm = arena_strdup(&export->arena, machine_comm(&export->study->machine, origin->comm,
									origin->tid, room));
	sample.sites = arena_array(&export->arena, const struct site *, sample.depth);
	sample.sites[0] = own;
	for (uint32_t i = 1; hit->key.stack && i < sample.depth; i++)
		sample.sites[i] = sites_find(&export->sites, hit->key.stack->frames[i]);
	if (marks_gap)
		sample.sites[1] = sites_find(&export->sites, unknown_caller);
	vec_push(&export->samples, sample);
}

struct error *export_build(struct export_view *export, struct study *study, struct export_options options)
{
	struct charge_options charging = {
		.corrects_skid =
			options.skid == SKID_MODE_AUTO ? options.with_types : options.skid == SKID_MODE_ON,
		.finds_types = options.with_types,
	};
	unsigned keep =
		(options.with_callers ? KEEP_STACKS : 0) | (options.with_comms ? KEEP_COMM : 0) |
		(charging.corrects_skid || charging.finds_types ? charges_keep(study_header(study)) : 0);
	struct error *error =
		study_count(study, (struct count_options){ .keep = keep, .max_stack = options.max_stack });

	if (error)
		return error;
	study_warn_if_empty(study);
	*export = (struct export_view){ .study = study };
	charges_init(&export->charges, study, charging);
	sites_init(&export->sites);

	const struct profile *profile = &export->charges.profile;
	for (size_t i = 0; i < profile->hit_count; i++) {
		const struct stack *stack = profile->hits[i].key.stack;

		sites_add(&export->sites, place_of(export, i, options.skid));
		if (profile->hits[i].key.origin.lacks_callers)
			sites_add(&export->sites, unknown_caller);
		for (uint32_t j = 1; stack && j < stack->depth; j++)
			sites_add(&export->sites, stack->frames[j]);
	}
	sites_resolve(&export->sites, &study->program,
		      (options.with_lines ? DEBUG_LINES : 0) | (options.with_inlines ? DEBUG_FRAMES : 0));
	for (size_t i = 0; i < profile->hit_count; i++)
		add_sample(export, i, &options);
	merge_samples(export);
	return NULL;
}

void export_deinit(struct export_view *export)
{
	vec_deinit(&export->samples);
	vec_deinit(&export->events);
	sites_deinit(&export->sites);
	charges_deinit(&export->charges);
	arena_deinit(&export->arena);
}

static struct error *no_such_event(const struct export_view *export, const char *name)
{
	struct error *error =
		error_create("%s has no samples of an event \"%s\"", export->study->recording.name, name);

	for (size_t i = 0; i < export->events.count; i++)
		error = error_append(error, "%s%s", i ? ", " : ". It has ", export->events.items[i]->name);
	return error;
}

struct error *export_keep_event(struct export_view *export, const char *name)
{
	size_t column = 0, kept = 0;

	while (name && column < export->events.count && !text_equal(export->events.items[column]->name, name))
		column++;
	if (column == export->events.count)
		return name ? no_such_event(export, name) : NULL;
	const struct event *event = export->events.items[column];
	if (!name && export->events.count > 1)
		warnings_add(
			export->study->program.warnings,
			"this format holds one event, so only %s is exported. Choose another with --event.",
			event->name);
	vec_for_each (sample, &export->samples)
		if (sample->event == event)
			export->samples.items[kept++] = *sample;
	export->samples.count = kept;
	export->events.items[0] = event;
	export->events.count = 1;
	return NULL;
}
