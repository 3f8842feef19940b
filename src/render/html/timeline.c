/* The lanes of the timeline, and what it takes to write the command for a selection. */
#include "render/html/parts.h"

static void write_pieces(struct json *json, const char *key, const struct html_page *page,
			 const struct lane *lane)
{
	json_begin_array(json, key);
	vec_for_each (piece, &lane->pieces) {
		json_integer(json, NULL, html_index(page->event_places[piece->event]));
		json_count(json, NULL, piece->shade);
		json_integer(json, NULL, html_index(piece->slice));
		json_count(json, NULL, piece->span);
		json_count(json, NULL, piece->tally.samples);
		json_count(json, NULL, piece->tally.period);
	}
	json_end_array(json);
}

/* As a string, since it may be too large for a script's numbers. */
static void write_time(struct json *json, const char *key, uint64_t nanoseconds)
{
	json_address(json, key, nanoseconds);
}

static void write_options(struct json *json, const struct html_page *page)
{
	const struct filter_options *filters = page->profile->recording.filters;
	static const char *const skids[] = { [SKID_MODE_ON] = "on", [SKID_MODE_OFF] = "off" };

	json_begin_object(json, "options");
	json_string(json, "pid", filters->pids);
	json_string(json, "tid", filters->tids);
	json_string(json, "cpu", filters->cpus);
	json_string(json, "time", filters->times);
	json_string(json, "comms", filters->comms);
	json_string(json, "dsos", filters->dsos);
	json_string(json, "symbols", filters->symbols);
	json_string(json, "state", filters->states);
	json_string(json, "skid", skids[page->options->listing.skid]);
	json_end_object(json);
	json_bool(json, "refusesWall", page->options->refuses_wall);
	json_count(json, "recordings", page->profile->recording.merged_count);
	json_bool(json, "lacksIdle", filters->hides_idle);
	json_each_inline (json, "ranges", i, page->options->times->ranges.count) {
		write_time(json, "first", page->options->times->ranges.items[i].start);
		write_time(json, "last", page->options->times->ranges.items[i].end);
	}
}

void html_write_timeline(struct json *json, const struct html_page *page)
{
	const struct timeline *timeline = &page->timeline;

	if (!json_begin_object_if(json, "timeline", !page->options->without_timeline))
		return;
	write_time(json, "start", timeline_start(timeline));
	json_count(json, "quantum", timeline->quantum);
	json_count(json, "slices", timeline->slice_count);
	json_bool(json, "isWall", timeline->is_wall);
	json_bool(json, "isCoarse", timeline->is_coarse);
	json_string(json, "remark", timeline->remark);
	json_begin_array(json, "states");
	for (enum thread_state_kind state = 0; state < STATE_COUNT; state++)
		json_string(json, NULL, state_name(state));
	json_end_array(json);
	json_each (json, "lanes", lane, &timeline->lanes) {
		json_count(json, "tid", lane->tid);
		json_string(json, "name", lane->name);
		write_pieces(json, "pieces", page, lane);
	}
	write_pieces(json, "filtered", page, &timeline->filtered);
	write_options(json, page);
	json_end_object(json);
}
