#include "samples/filter.h"

#include <math.h>

#include "base/text.h"
#include "perfdata/header/features.h"

enum { NANOSECOND_DIGITS = 9 };

struct error *filter_options_read(struct filter_options *options)
{
	struct error *error;

	if ((error = name_list_parse(&options->comm_list, options->comms)) ||
	    (error = name_list_parse(&options->dso_list, options->dsos)))
		return error;
	return name_list_parse(&options->symbol_list, options->symbols);
}

void filter_options_deinit(struct filter_options *options)
{
	name_list_deinit(&options->comm_list);
	name_list_deinit(&options->dso_list);
	name_list_deinit(&options->symbol_list);
}

/* Parses one item of a list, which it may change. `whole` is the span of the recording's samples. */
typedef bool item_parser(char *item, struct range whole, struct range *range);

static void sort_and_join(struct number_list *list)
{
	struct range *ranges = list->ranges.items;
	size_t kept = 0;

	vec_sort_by_key(&list->ranges);
	for (size_t i = 0; i < list->ranges.count; i++) {
		if (kept && ranges[i].start <= ranges[kept - 1].end)
			ranges[kept - 1].end = MAX(ranges[kept - 1].end, ranges[i].end);
		else
			ranges[kept++] = ranges[i];
	}
	list->ranges.count = kept;
}

static bool parse_list(struct number_list *list, const char *text, const char *separators, item_parser *parse,
		       struct range whole)
{
	char *copy = xstrdup(text), *rest;
	bool is_good = true;

	for (char *item = strtok_r(copy, separators, &rest); item && is_good;
	     item = strtok_r(NULL, separators, &rest)) {
		struct range *range = vec_add(&list->ranges);

		is_good = parse(item, whole, range) && range->start <= range->end;
	}
	free(copy);
	sort_and_join(list);
	return is_good && list->ranges.count;
}

/* "3" or "0-2". */
static bool parse_numbers(char *item, UNUSED struct range whole, struct range *range)
{
	const char *first = strsep(&item, "-");

	return text_to_u64(first, 10, &range->start) && text_to_u64(item ? item : first, 10, &range->end);
}

static bool parse_seconds(char *text, uint64_t *nanoseconds)
{
	const char *whole = strsep(&text, ".");
	uint64_t seconds = 0, fraction = 0;
	size_t digits = text ? strlen(text) : 0;

	if ((*whole && !text_to_u64(whole, 10, &seconds)) || seconds >= UINT64_MAX / SECOND ||
	    digits > NANOSECOND_DIGITS || (digits && !text_to_u64(text, 10, &fraction)))
		return false;
	for (; digits < NANOSECOND_DIGITS; digits++)
		fraction *= 10;
	*nanoseconds = seconds * SECOND + fraction;
	return true;
}

/* "1.5,2.5", "1.5," or ",2.5". */
static bool parse_times(char *item, UNUSED struct range whole, struct range *range)
{
	if (!parse_seconds(strsep(&item, ","), &range->start) || (item && !parse_seconds(item, &range->end)))
		return false;
	if (!range->end)
		range->end = UINT64_MAX;
	return true;
}

/* "10%/2" is the second tenth, "0%-10%" and "10%" are the first. */
static bool parse_slice(char *item, struct range whole, struct range *range)
{
	double from = 0, to, length = (double)(whole.end - whole.start);
	uint64_t number;

	if (!text_to_double(strsep(&item, "%"), &to) || !item)
		return false;
	if (*item == '/' && text_to_u64(item + 1, 10, &number)) {
		from = to * ((double)number - 1);
		to *= (double)number;
	} else if (*item++ == '-') {
		from = to;
		if (!text_to_double(strsep(&item, "%"), &to) || !item || *item)
			return false;
	} else if (item[-1]) {
		return false;
	}
	if (from < 0 || to <= from || to > 100.0001)
		return false;
	range->start = whole.start + (uint64_t)round(MIN(length * from / 100, (double)INT64_MAX));
	range->end = to >= 100 ? whole.end
			       : whole.start + (uint64_t)round(MIN(length * to / 100, (double)INT64_MAX)) - 1;
	return true;
}

static struct error *parse_time_option(struct number_list *list, const char *text,
				       const struct header *header)
{
	bool in_percent = strchr(text, '%');
	struct range whole = { 0 };

	if (!(header_sample_type(header) & SAMPLE_TIME))
		return error_create("--time needs the time of each sample. Record with -T");
	if (in_percent && !feature_sample_times(header, &whole.start, &whole.end))
		return error_create(
			"--time with percentages needs the times of the first and the last sample, which "
			"this recording does not state. Give seconds, or record with --timestamp-boundary");
	if (!parse_list(list, text, in_percent ? ", " : " ", in_percent ? parse_slice : parse_times, whole))
		return error_usage(
			"--time %s: write START,STOP in seconds, a slice as 10%%/2, or a range as 0%%-10%%",
			text);
	return NULL;
}

static struct error *parse_number_option(struct number_list *list, const char *option, const char *text)
{
	if (text && !parse_list(list, text, ", \t\r\n", parse_numbers, (struct range){ 0 }))
		return error_usage("%s %s: write numbers between commas, as in 0,2-3", option, text);
	return NULL;
}

static struct error *parse_states(unsigned *hidden, const char *text)
{
	char *copy = xstrdup(text), *rest;
	unsigned wanted = 0;

	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		enum thread_state_kind state = STATE_RUNNING;

		while (state < STATE_COUNT && strcasecmp(name, state_name(state)) != 0)
			state++;
		wanted |= BIT(state);
	}
	free(copy);
	*hidden = ~wanted;
	if (!wanted || wanted & BIT(STATE_COUNT))
		return error_usage(
			"--state %s: write running, runnable, sleep, lock, io or other, between commas",
			text);
	return NULL;
}

struct error *filter_init(struct filter *filter, const struct filter_options *options,
			  const struct header *header)
{
	struct error *error;

	*filter = (struct filter){ .hidden_waits = TABLE_OF_KEYS(uint64_t) };
	if (options->states && (error = parse_states(&filter->hidden_states, options->states)))
		return error;
	if ((error = parse_number_option(&filter->pids, "--pid", options->pids)) ||
	    (error = parse_number_option(&filter->tids, "--tid", options->tids)) ||
	    (error = parse_number_option(&filter->cpus, "--cpu", options->cpus)) ||
	    (error = parse_number_option(&filter->parallelisms, "--parallelism", options->parallelisms)) ||
	    (error = parse_number_option(&filter->sockets, "--socket-filter", options->socket)))
		return error;
	if (options->parallelisms && !filter->parallelisms.ranges.items->start)
		return error_usage("--parallelism %s: a sample's own thread is running, so the least is 1",
				   options->parallelisms);
	name_list_add_all(&filter->comms, &options->comm_list);
	if ((options->cpus || options->socket) && !(header_sample_type(header) & SAMPLE_CPU))
		return error_create("%s needs the processor of each sample. Record with --sample-cpu or -a",
				    options->cpus ? "--cpu" : "--socket-filter");
	if (options->socket && !header->sockets.size)
		return error_create(
			"--socket-filter needs the machine's topology, which this recording does not "
			"state. Name the processors with --cpu");
	return options->times ? parse_time_option(&filter->times, options->times, header) : NULL;
}

void filter_deinit(struct filter *filter)
{
	vec_deinit(&filter->pids.ranges);
	vec_deinit(&filter->tids.ranges);
	vec_deinit(&filter->cpus.ranges);
	vec_deinit(&filter->times.ranges);
	vec_deinit(&filter->parallelisms.ranges);
	vec_deinit(&filter->sockets.ranges);
	name_list_deinit(&filter->comms);
	table_deinit(&filter->hidden_waits);
}

bool filter_admits_task(const struct filter *filter, const struct machine *machine, uint32_t pid,
			uint32_t tid, uint32_t comm)
{
	char room[COMM_TEXT_SIZE];

	return number_list_admits(&filter->pids, pid) && number_list_admits(&filter->tids, tid) &&
	       (!filter->comms.names.count ||
		name_list_admits(&filter->comms, machine_comm(machine, comm, tid, room)));
}
