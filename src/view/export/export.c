#include "view/export/export.h"

#include "analysis/ownership.h"
#include "base/text.h"
#include "code/symbol_names.h"
#include "profile/waits.h"

/* Stands above samples without call chains where others have them, so that those do not seem to be roots. */
static const struct code_address unknown_caller = { .module = MODULE_UNKNOWN, .mode = MODE_USER };

const char *location_function_name(const struct code_location *frame)
{
	if (frame->inlined)
		return frame->inlined->name;
	return frame->resolved.symbol ? symbol_shown_name(frame->resolved.image, frame->resolved.symbol)
				      : NULL;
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

static int compare_locations(const struct code_location *a, const struct code_location *b)
{
	return compare_images(a->resolved.image, b->resolved.image)
		       ?: COMPARE(a->resolved.address, b->resolved.address);
}

static int compare_accesses(const struct data_access *a, const struct data_access *b)
{
	if (!a || !b)
		return COMPARE(!b, !a);
	int order = strcmp(data_access_full_type_name(a), data_access_full_type_name(b));
	if (order || a->class != CLASS_TYPED || b->class != CLASS_TYPED)
		return order;
	return a->offset != b->offset ? COMPARE(a->offset, b->offset) : compare_texts(a->path, b->path);
}

static int compare_states(const struct export_sample *a, const struct export_sample *b)
{
	return COMPARE(a->state, b->state) ?: COMPARE(a->is_idle, b->is_idle) ?: compare_texts(a->lock, b->lock);
}

static int compare_samples(const struct export_sample *a, const struct export_sample *b)
{
	int order = COMPARE(a->event->index, b->event->index);

	for (uint32_t i = 0; !order && i < MIN(a->depth, b->depth); i++)
		order = a->locations[i] == b->locations[i]
				? 0
				: compare_locations(a->locations[i], b->locations[i]);
	order = order ?: COMPARE(a->depth, b->depth);
	order = order ?: compare_accesses(a->access, b->access) ?: compare_texts(a->comm, b->comm);
	return order ?: compare_states(a, b) ?: task_ids_compare(a->task, b->task);
}

/* Of samples that become one, the first lends it its paths. */
static int in_order(const void *left, const void *right)
{
	const struct export_sample *a = left, *b = right;
	int order = compare_samples(a, b);

	for (uint32_t i = 0; !order && i < a->depth; i++)
		order = COMPARE(a->locations[i]->ip.module, b->locations[i]->ip.module);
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
		} else {
			if (!kept || all[kept - 1].event != all[i].event)
				vec_push(&export->events, all[i].event);
			all[kept++] = all[i];
		}
		while (export->by_hit_number.count <= all[i].hit_number)
			vec_push(&export->by_hit_number, 0);
		export->by_hit_number.items[all[i].hit_number] = kept;
	}
	export->samples.count = kept;
}

const struct export_sample *export_sample_of_hit(const struct export_view *export, uint32_t number)
{
	size_t place = number < export->by_hit_number.count ? export->by_hit_number.items[number] : 0;
	size_t index = place - 1 - export->dropped_before;

	return index < export->samples.count ? &export->samples.items[index] : NULL;
}

static struct code_address place_of(const struct export_view *export, size_t hit, enum skid_mode skid)
{
	const struct attribution *attribution = &export->attribution;

	return attribution->details && !skid_is_corrected(skid, false)
		       ? attribution->details[hit].sampled
		       : attribution->profile.hits[hit].key.ip;
}

/* The first frame past the routine that waits, and the C library. The site's own are not repaired. */
static const struct code_location *waiter_of(const struct export_sample *sample, const struct wait_site *site)
{
	bool is_past_routine = false;

	for (uint32_t i = 0; site->routine_frames < site->stack.depth && i < sample->depth; i++) {
		const struct code_location *location = sample->locations[i];
		struct code_address caller = site->stack.frames[site->routine_frames];

		is_past_routine |=
			location->ip.module == caller.module && location->ip.offset == caller.offset;
		if (is_past_routine && !request_is_runtime(&location->resolved.image->request))
			return location->resolved.symbol ? &location->frames[location->frame_count - 1]
							 : NULL;
	}
	return NULL;
}

static void describe_state(struct export_sample *sample, const struct profile *profile,
			   const struct sample_context *context)
{
	const struct wait_site *site = profile_wait_site(profile, profile_wait(profile, context));

	sample->state = profile_state(profile, context);
	if (!site)
		return;
	sample->is_idle = site->is_idle;
	sample->lock = site->lock;
	sample->waiter = waiter_of(sample, site);
}

static void add_sample(struct export_view *export, size_t index, const struct export_options *options)
{
	const struct hit *hit = &export->attribution.profile.hits[index];
	const struct hit_detail *detail =
		export->attribution.details ? &export->attribution.details[index] : NULL;
	const struct code_location *own =
		locations_find(&export->locations, place_of(export, index, options->skid));
	const struct sample_context *context = &hit->key.context;
	char room[COMM_TEXT_SIZE];

	if (!code_admits(export->code, own->resolved))
		return;
	struct export_sample sample = {
		.event = export->profile->recording.header->events.items[context->event],
		.access = detail && detail->access.class != CLASS_NO_ACCESS ? &detail->access : NULL,
		.depth = hit->key.stack ? hit->key.stack->depth : 1,
		.tally = hit->tally,
		.weight = hit->weight,
		.task = options->with_times ? profile_task(export->profile, context) : (struct task_ids){ 0 },
		.hit_number = hit->number,
	};
	bool marks_gap = context->lacks_callers && export->profile->events[context->event].has_callers;
	sample.depth += marks_gap;
	if (options->with_comms)
		sample.comm = arena_strdup(&export->arena, profile_comm(export->profile, context, room));
	sample.locations = arena_array(&export->arena, const struct code_location *, sample.depth);
	sample.locations[0] = own;
	for (uint32_t i = 1; hit->key.stack && i < sample.depth; i++)
		sample.locations[i] = locations_find(&export->locations, hit->key.stack->frames[i]);
	if (marks_gap)
		sample.locations[1] = locations_find(&export->locations, unknown_caller);
	describe_state(&sample, export->profile, context);
	vec_push(&export->samples, sample);
}

static struct attribution_options attribution_of(struct export_options options)
{
	return (struct attribution_options){ options.skid, .finds_types = options.with_types };
}

void export_ask(struct profile_spec *spec, const struct header *header, struct export_options options)
{
	spec->keep |= options.with_callers ? KEEP_STACKS : 0;
	spec->max_stack = options.max_stack;
	if (options.with_comms)
		spec_add_field(spec, &field_comm);
	if (options.with_times) {
		spec->keep |= KEEP_HIT_TIMES | KEEP_FINE_TIMES;
		spec_add_field(spec, &field_task);
	}
	if (header->wall) {
		spec_add_field(spec, &field_state);
		spec_add_field(spec, &field_wait);
	}
	attribution_ask(spec, header, attribution_of(options));
}

void export_build(struct export_view *export, struct code_store *code, const struct profile *profile,
		  struct export_options options)
{
	*export = (struct export_view){ code, profile, .counts_samples = options.counts_samples,
					.is_wall = profile->recording.header->wall };
	attribution_init(&export->attribution, code, profile, attribution_of(options));
	locations_init(&export->locations);

	profile = &export->attribution.profile;
	for (size_t i = 0; i < profile->hit_count; i++) {
		const struct stack *stack = profile->hits[i].key.stack;

		locations_add(&export->locations, place_of(export, i, options.skid));
		if (profile->hits[i].key.context.lacks_callers)
			locations_add(&export->locations, unknown_caller);
		for (uint32_t j = 1; stack && j < stack->depth; j++)
			locations_add(&export->locations, stack->frames[j]);
	}
	locations_resolve(&export->locations, code,
			  (options.with_lines ? DEBUG_LINES : 0) | (options.with_inlines ? DEBUG_FRAMES : 0));
	for (size_t i = 0; i < profile->hit_count; i++)
		add_sample(export, i, &options);
	merge_samples(export);
}

void export_deinit(struct export_view *export)
{
	vec_deinit(&export->samples);
	vec_deinit(&export->events);
	vec_deinit(&export->by_hit_number);
	locations_deinit(&export->locations);
	attribution_deinit(&export->attribution);
	arena_deinit(&export->arena);
}

static struct error *no_such_event(const struct export_view *export, const char *name)
{
	struct error *error =
		error_create("%s has no samples of an event \"%s\"", export->profile->recording.name, name);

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
			export->code->warnings,
			"this format holds one event, so only %s is exported. Choose another with --event.",
			event->name);
	vec_for_each (sample, &export->samples) {
		if (sample->event == event)
			export->samples.items[kept++] = *sample;
		export->dropped_before += !kept;
	}
	export->samples.count = kept;
	export->events.items[0] = event;
	export->events.count = 1;
	return NULL;
}
