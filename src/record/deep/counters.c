#include "record/deep/counters.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sort.h"

enum {
	FREQUENCY = 1000,
	RING_PAGES = 16, /* more than a second's samples, and well within what any user may lock */
	MOST_PRECISE = 3,
};

static const struct written_counter wanted[WRITTEN_COUNTERS] = {
	{ "cache-misses:u", PERF_COUNT_HW_CACHE_MISSES, FREQUENCY, MOST_PRECISE },
	{ "branch-misses:u", PERF_COUNT_HW_BRANCH_MISSES, FREQUENCY, MOST_PRECISE },
};

struct counter_ring {
	int descriptor;
	struct perf_event_mmap_page *page;
	unsigned counter; /* the writer's number */
	uint32_t processor;
};

/* The start of a record in a ring. */
struct ring_record {
	struct perf_event_header header;
	union {
		struct {
			uint64_t ip;
			uint32_t pid, tid;
			uint64_t time, period;
		} sample;
		struct {
			uint64_t id, count;
		} lost;
	};
};

struct drained_sample {
	uint64_t time;
	const struct counter_ring *ring;
	struct ring_record record;
};

struct miss_counters {
	struct mappings *mappings;
	pid_t command;
	size_t page_size;
	VEC(struct counter_ring) rings;
	VEC(struct drained_sample) drained;
};

static int open_counter(const struct written_counter *counter, pid_t pid, int processor)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof attr,
		.config = counter->config,
		.sample_freq = counter->frequency,
		.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.freq = 1,
		.enable_on_exec = 1,
		.precise_ip = counter->precise_ip,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	return (int)syscall(SYS_perf_event_open, &attr, pid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Lowers the counter's precision until it can be opened. */
static bool find_precision(struct written_counter *counter)
{
	int descriptor;

	while ((descriptor = open_counter(counter, 0, -1)) < 0 && counter->precise_ip)
		counter->precise_ip--;
	if (descriptor >= 0)
		close(descriptor);
	return descriptor >= 0;
}

bool miss_counters_are_available(void)
{
	array_for_each (one, wanted, ARRAY_SIZE(wanted)) {
		struct written_counter counter = *one;

		if (find_precision(&counter))
			return true;
	}
	return false;
}

/* False, with errno, if that fails. */
static bool add_ring(struct miss_counters *counters, const struct written_counter *counter, unsigned number,
		     int processor)
{
	int descriptor = open_counter(counter, counters->command, processor);

	if (descriptor < 0)
		return false;
	void *page = mmap(NULL, (1 + RING_PAGES) * counters->page_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  descriptor, 0);
	if (page == MAP_FAILED) {
		close(descriptor);
		return false;
	}
	vec_push(&counters->rings, (struct counter_ring){ descriptor, page, number, processor });
	return true;
}

static void add_rings(struct miss_counters *counters, const struct written_counter *counter,
		      struct warnings *warnings)
{
	unsigned number = writer_add_counter(counters->mappings->writer, *counter);
	int processors = (int)sysconf(_SC_NPROCESSORS_CONF), failed = 0, cause = 0;

	for (int processor = 0; processor < processors; processor++) {
		/* One that is offline runs nothing. */
		if (!add_ring(counters, counter, number, processor) && errno != ENODEV) {
			cause = errno;
			failed++;
		}
	}
	if (failed)
		warnings_add(
			warnings,
			"%s is not recorded on %d of the %d processors: %s. Keep the command on the others "
			"with taskset, or raise `ulimit -n` or kernel.perf_event_mlock_kb.",
			counter->name, failed, processors, strerror(cause));
}

struct miss_counters *miss_counters_open(pid_t command, struct mappings *mappings, struct warnings *warnings)
{
	struct miss_counters *counters = xmalloc(sizeof *counters);

	*counters = (struct miss_counters){ mappings, command, .page_size = (size_t)sysconf(_SC_PAGESIZE) };
	array_for_each (one, wanted, ARRAY_SIZE(wanted)) {
		struct written_counter counter = *one;

		if (find_precision(&counter))
			add_rings(counters, &counter, warnings);
	}
	if (counters->rings.count)
		return counters;
	free(counters);
	return NULL;
}

/* What follows a short record is copied too, and not used. */
static struct ring_record record_in_ring(const uint8_t *data, size_t size, uint64_t position)
{
	struct ring_record record;
	size_t at = position % size, part = MIN(sizeof record, size - at);

	memcpy(&record, data + at, part);
	memcpy((uint8_t *)&record + part, data, sizeof record - part);
	return record;
}

static void drain_ring(struct miss_counters *counters, const struct counter_ring *ring)
{
	const uint8_t *data = (const uint8_t *)ring->page + counters->page_size;
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE),
		 tail = ring->page->data_tail;

	if (tail == head)
		return;
	while (tail < head) {
		struct ring_record record = record_in_ring(data, RING_PAGES * counters->page_size, tail);

		if (record.header.type == RECORD_SAMPLE)
			vec_push(&counters->drained,
				 (struct drained_sample){ record.sample.time, ring, record });
		else if (record.header.type == RECORD_LOST)
			writer_counter_lost(counters->mappings->writer, ring->counter,
					    (struct sample_id){ counters->command, counters->command,
								clock_now(), ring->processor },
					    record.lost.count);
		tail += MAX(record.header.size, sizeof record.header);
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

/* In time order, since a mapping is written with the time of the first sample that needs it. */
void miss_counters_drain(struct miss_counters *counters)
{
	if (!counters)
		return;
	counters->drained.count = 0;
	vec_for_each (ring, &counters->rings)
		drain_ring(counters, ring);
	vec_sort_by_key(&counters->drained);
	vec_for_each (drained, &counters->drained) {
		const struct ring_record *record = &drained->record;
		struct sample_id id = { record->sample.pid, record->sample.tid, drained->time,
					drained->ring->processor };

		/* An interrupt that comes late may find the thread in the kernel. */
		if ((record->header.misc & MODE_MASK) == MODE_USER)
			mappings_code_at(counters->mappings, id, record->sample.ip);
		writer_counter_sample(
			counters->mappings->writer, drained->ring->counter, id,
			&(struct written_sample){ record->sample.ip, .period = record->sample.period },
			record->header.misc & (MODE_MASK | MISC_EXACT_IP));
	}
}

void miss_counters_close(struct miss_counters *counters)
{
	if (!counters)
		return;
	miss_counters_drain(counters);
	vec_for_each (ring, &counters->rings) {
		munmap(ring->page, (1 + RING_PAGES) * counters->page_size);
		close(ring->descriptor);
	}
	vec_deinit(&counters->rings);
	vec_deinit(&counters->drained);
	free(counters);
}
