#include "cli/rereading.h"

#include "analysis/count/picking.h"
#include "base/text.h"

/* `wanted` has its end, as the list's ranges do. */
static void narrow_times(struct number_list *times, struct range wanted)
{
	size_t kept = 0;

	vec_for_each (range, &times->ranges)
		if (range->start <= wanted.end && range->end >= wanted.start)
			times->ranges.items[kept++] = (struct range){ MAX(range->start, wanted.start),
								      MIN(range->end, wanted.end) };
	/* A list without ranges would let all through. No sample has the last time. */
	if (!kept && times->ranges.count)
		wanted = (struct range){ UINT64_MAX, UINT64_MAX };
	times->ranges.count = kept;
	if (!kept)
		vec_push(&times->ranges, wanted);
}

struct error *input_open_selected(struct input *input, struct input_request request,
				  const struct sample_selection *selection)
{
	struct filter *filter = &input->file.source.filter;

	request.files.filter.hides_idle |= selection->hides_idle;
	struct error *error = input_open(input, &request);
	if (error)
		return error;
	/* A sample at the end of --time is inside, and a stretch is cut there. */
	if (selection->time.end)
		narrow_times(&filter->times,
			     (struct range){ selection->time.start,
					     selection->time.end - !input_info(input)->header->wall });
	if (selection->tids.count)
		filter->tids.ranges.count = 0;
	vec_for_each (tid, &selection->tids)
		vec_push(&filter->tids.ranges, (struct range){ *tid, *tid });
	filter->hidden_states |= selection->states ? ~selection->states : 0;
	return NULL;
}

/* A profile names binaries and events by their numbers. */
static bool is_numbered_alike(const struct input *input, const struct input *first)
{
	size_t count = code_module_count(&input->code);

	if (count > code_module_count(&first->code) ||
	    input_info(input)->header->events.count != input_info(first)->header->events.count)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!text_equal(code_module(&input->code, i)->request.path,
				code_module(&first->code, i)->request.path))
			return false;
	return true;
}

static bool has_changed(const struct recording_info *now, const struct recording_info *before)
{
	return now->size != before->size || now->modified.tv_sec != before->modified.tv_sec ||
	       now->modified.tv_nsec != before->modified.tv_nsec;
}

/* Once it has been read. */
static struct error *check_same(const struct input *input, const struct input *first)
{
	if (has_changed(input_info(input), input_info(first)) || !is_numbered_alike(input, first))
		return error_create("the recording has changed since it was opened. Open it again");
	return NULL;
}

struct error *input_pick_samples(struct input *input, const struct input *first,
				 const struct sample_wish *wish, struct picked_samples *picked)
{
	struct error *error = pick_samples(picked, &input->file.source, wish);

	code_store_follow(&input->code);
	return error ?: check_same(input, first);
}

struct error *input_count_in_place_of(struct input *input, const struct input *first)
{
	struct error *error = count_samples(&input->profile, &input->file.source, &input->code,
					    (struct count_request){ .spec = &first->profile.spec });

	if (error || (error = check_same(input, first)))
		return error;
	if (!input->profile.hit_count)
		return error_create("nothing was recorded in that selection");
	input->profile.recording = first->profile.recording;
	return NULL;
}

struct error *timeline_read(struct timeline *timeline, const struct input_request *request)
{
	struct input input;
	struct error *error = input_open(&input, request);

	if (!error && !(error = input_count(&input, &(struct profile_spec){ .keep = KEEP_THREAD_TIMES })))
		timeline_build(timeline, &input.profile);
	input_close(&input);
	return error;
}
