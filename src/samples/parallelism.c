#include "samples/parallelism.h"

#include "base/clock.h"
#include "perfdata/header/features.h"
#include "perfdata/records/records.h"

enum news_kind {
	NEWS_IN,
	NEWS_OUT,
	NEWS_ON_PROCESSOR, /* from a recording of all that processors ran */
	NEWS_SEEN, /* it ran, though no switch may have said so */
	NEWS_EXEC,
	NEWS_LOST,
};

/* What a record tells of who is running. */
struct running_news {
	uint64_t time;
	uint32_t tid; /* 0 is the idle task */
	uint16_t cpu, kind;
};

/* A thread or, in a recording of whole processors, a processor. */
struct runner {
	uint32_t id;
	uint32_t era; /* in an earlier one than the current, nothing is known of it */
	bool is_running;
};

void parallelism_init(struct parallelism *parallelism, const struct header *header)
{
	struct reader processors = feature_reader(header, FEATURE_CPU_COUNT);

	*parallelism = (struct parallelism){ .header = header,
					     .runners = TABLE_OF(struct runner, id),
					     .processors = reader_u32(&processors) ?: UINT32_MAX,
					     .era = 1 };
	vec_push(&parallelism->steps, (struct parallelism_step){ 0, 1 });
}

void parallelism_deinit(struct parallelism *parallelism)
{
	vec_deinit(&parallelism->steps);
	vec_deinit(&parallelism->news);
	table_deinit(&parallelism->runners);
}

/*
 * Only its samples tell of a thread that ran when the recording began, or whose switch was lost. One in each
 * millisecond will do. A tracepoint's sample may be of a thread that is not recorded, as a waker's is.
 */
static void read_sample(struct parallelism *parallelism, struct record record)
{
	const struct event *event = header_event_of(parallelism->header, record);
	bool swap = parallelism->header->swap;

	if (!event || !event->tid_at || record.size < event->fixed_size || event->is_off_cpu ||
	    event->type == EVENT_TRACEPOINT)
		return;
	uint32_t tid = load_u32(record.data + event->tid_at + sizeof(uint32_t), swap);
	uint64_t time = load_u64(record.data + event->time_at, swap);
	if (tid == parallelism->sampled_tid && time - parallelism->sampled_time < MILLISECOND)
		return;
	parallelism->sampled_tid = tid;
	parallelism->sampled_time = time;
	vec_push(&parallelism->news,
		 (struct running_news){ time, tid,
					event->cpu_at ? load_u32(record.data + event->cpu_at, swap) : 0,
					NEWS_SEEN });
}

/* Sets the kind and the thread. False if the record tells nothing. */
static bool read_news(struct running_news *news, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);
	struct task_record task;

	switch (record.type) {
	case RECORD_SWITCH:
		news->kind = record.misc & MISC_SWITCH_OUT ? NEWS_OUT : NEWS_IN;
		return true;
	case RECORD_SWITCH_CPU_WIDE:
		news->kind = NEWS_ON_PROCESSOR;
		reader_u32(&in); /* the process of the next thread, or of the last */
		news->tid = record.misc & MISC_SWITCH_OUT ? reader_u32(&in) : news->tid;
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!task_record_parse(&task, header, record))
			return false;
		news->kind = record.type == RECORD_FORK ? NEWS_SEEN : NEWS_OUT;
		news->tid = record.type == RECORD_FORK ? task.parent_tid : task.tid;
		return !task.was_running;
	case RECORD_COMM:
		news->kind = NEWS_EXEC;
		return record.misc & MISC_COMM_EXEC;
	default:
		news->kind = NEWS_LOST;
		return record.type == RECORD_LOST;
	}
}

/* The records that perf makes up, for what was there before it, have no time. */
static void read_other(struct parallelism *parallelism, struct record record)
{
	const struct header *header = parallelism->header;
	struct record_trailer own = record_trailer_parse(header, record);
	struct running_news news = { header_time_of(header, record), own.tid, .cpu = own.cpu };

	if (news.time && read_news(&news, header, record))
		vec_push(&parallelism->news, news);
}

void parallelism_read(struct parallelism *parallelism, const struct chunk *chunk)
{
	chunk_for_each (record, chunk, parallelism->header->swap) {
		if (record.type == RECORD_SAMPLE)
			read_sample(parallelism, record);
		else if (record.type < RECORD_FIRST_OF_TOOL)
			read_other(parallelism, record);
	}
}

/* Those that still run are soon seen again. Were they kept, a lost switch could count one for ever. */
static void forget_runners(struct parallelism *parallelism)
{
	parallelism->era++;
	parallelism->running = 0;
}

static void apply_news(struct parallelism *parallelism, const struct running_news *news)
{
	if (news->kind == NEWS_LOST || (news->kind == NEWS_ON_PROCESSOR && !parallelism->is_by_processor))
		forget_runners(parallelism);
	parallelism->is_by_processor |= news->kind == NEWS_ON_PROCESSOR;
	if (news->kind == NEWS_LOST ||
	    (parallelism->is_by_processor && news->kind != NEWS_ON_PROCESSOR && news->kind != NEWS_SEEN))
		return;

	uint32_t id = parallelism->is_by_processor ? news->cpu : news->tid;
	struct runner *runner = table_insert(&parallelism->runners, &id, NULL);
	bool is_known = runner->era == parallelism->era;

	/* A sample can come just after its thread's switch out, so switches go first. */
	if (is_known && news->kind == NEWS_SEEN)
		return;
	/* A thread that calls exec takes the id of the first, which has exited. It is counted already. */
	bool was_counted = is_known && (runner->is_running || news->kind == NEWS_EXEC);
	*runner = (struct runner){ id, parallelism->era, news->kind != NEWS_OUT && news->tid };
	parallelism->running += runner->is_running - (was_counted && parallelism->running);
}

void parallelism_advance(struct parallelism *parallelism, struct range times)
{
	size_t past = vec_count_up_to(&parallelism->steps, times.start);

	vec_drop_first(&parallelism->steps, past - (past > 0));
	vec_sort_by_key(&parallelism->news);
	size_t due = vec_count_up_to(&parallelism->news, times.end);
	array_for_each (news, parallelism->news.items, due) {
		struct parallelism_step last = *vec_last(&parallelism->steps);

		apply_news(parallelism, news);
		uint32_t count = MIN(MAX(parallelism->running, 1), parallelism->processors);
		if (count != last.count)
			vec_push(&parallelism->steps,
				 (struct parallelism_step){ MAX(news->time, last.time), count });
	}
	vec_drop_first(&parallelism->news, due);
}
