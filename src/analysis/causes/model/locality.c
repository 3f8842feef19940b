#include "analysis/causes/model/locality.h"

#include "base/clock.h"

enum { WAYS = 8, FIRST_SETS = 64, SECOND_SETS = 1024, LINES_A_PAGE = 64 };

/* What each level holds for one thread, in bytes. */
static const double capacities[] = { 32 << 10, 512 << 10, 8 << 20 };

enum {
	SAME_TIME = 10 * MILLISECOND, /* two bursts that are no further apart show threads side by side */
	FEWEST_MEETINGS = 2,
	SPARSEST = 32, /* a footprint has at least one line in so many touched */
	FEWEST_BURSTS = 3, /* for a line that is not seen again to be called cold */

};

/* One burst's use of a line. The sets are of bytes. */
struct line_use {
	uint64_t touched, written;
	uint32_t burst;
	uint32_t cpu;
};

struct cache_line {
	struct cache_line_key {
		uint64_t number, pid;
	} key;
	struct line_use last, rival; /* the second is another thread's at the same time, if there was one */
	uint32_t bursts;
	uint32_t owner; /* the instruction that touched it first */
	uint32_t met_in; /* the last burst that counted as a meeting */
	uint16_t meetings, overlaps; /* of threads of which one wrote; and of those, on the same bytes */
	bool has_met_across; /* on two processors. Threads that take turns on one do not slow each other */
	uint32_t threads; /* a set of hashes */
};

struct burst_place {
	uint64_t time;
	uint32_t tid, cpu;
};

struct locality {
	struct table lines;
	VEC(struct burst_place) bursts;
	VEC(uint32_t) touched; /* the line of each access of each burst, for the second pass */
	size_t next_touched;
	VEC(struct traced_insn *) accessors; /* of the burst at hand */
	uint64_t first[FIRST_SETS][WAYS], second[SECOND_SETS][WAYS];
};

struct locality *locality_create(void)
{
	struct locality *locality = xcalloc(1, sizeof *locality);

	locality->lines = TABLE_OF(struct cache_line, key);
	return locality;
}

void locality_destroy(struct locality *locality)
{
	table_deinit(&locality->lines);
	vec_deinit(&locality->bursts);
	vec_deinit(&locality->touched);
	vec_deinit(&locality->accessors);
	free(locality);
}

static bool are_side_by_side(const struct burst_place *earlier, const struct burst_place *later)
{
	return earlier->tid != later->tid && later->time - earlier->time <= SAME_TIME;
}

static void begin_use(struct locality *locality, struct cache_line *line, struct traced_insn *traced,
		      uint32_t number)
{
	const struct burst_place *place = &locality->bursts.items[number - 1];
	bool has_rival =
		line->bursts && are_side_by_side(&locality->bursts.items[line->last.burst - 1], place);

	line->rival = has_rival ? line->last : (struct line_use){ 0 };
	line->last = (struct line_use){ .burst = number, .cpu = place->cpu };
	line->owner = line->bursts++ ? line->owner : traced->number;
	line->threads |= UINT32_C(1) << place->tid % 32;
	traced->access.new_lines++;
}

static void use_bytes(struct cache_line *line, const struct trace_step *step)
{
	const struct memory_access *access = step->traced->insn.accesses;
	uint64_t bytes = (access->size < LINE_SIZE ? BIT(access->size) - 1 : UINT64_MAX)
			 << step->address % LINE_SIZE;

	line->last.touched |= bytes;
	line->last.written |= access->flags & ACCESS_WRITE ? bytes : 0;
	if (!line->rival.burst || !(line->last.written | line->rival.written) || line->meetings == UINT16_MAX)
		return;
	line->meetings += line->met_in != line->last.burst;
	line->met_in = line->last.burst;
	line->has_met_across |= line->last.cpu != line->rival.cpu;
	if (line->last.written & line->rival.touched || line->last.touched & line->rival.written) {
		line->overlaps++;
		line->rival.burst = 0;
	}
}

void locality_collect(struct locality *locality, struct trace *trace, const struct burst *burst,
		      uint32_t number)
{
	uint64_t lines = 0;

	vec_push(&locality->bursts, (struct burst_place){ burst->time, burst->tid, burst->cpu });
	assert(locality->bursts.count == number);
	locality->accessors.count = 0;
	vec_for_each (step, &trace->steps) {
		struct access_record *access = &step->traced->access;

		if (!step->has_address)
			continue;
		if (access->last_burst != number) {
			vec_push(&locality->accessors, step->traced);
			access->has_processes |= access->bursts && access->pid != burst->pid;
			access->pid = burst->pid;
		}
		trace_count_access(step, number);
		struct cache_line_key key = { step->address / LINE_SIZE, burst->pid };
		uint32_t index = table_number(&locality->lines, &key);
		struct cache_line *line = table_at(&locality->lines, index);

		if (line->last.burst != number) {
			begin_use(locality, line, step->traced, number);
			lines++;
		}
		use_bytes(line, step);
		vec_push(&locality->touched, index);
	}
	vec_for_each (traced, &locality->accessors)
		(*traced)->access.lines_around += lines;
}

void locality_settle(struct locality *locality, struct trace *trace)
{
	table_for_each (struct cache_line, line, &locality->lines) {
		struct access_record *access = &trace->insns.items[line->owner]->access;

		if (line->bursts <= ARRAY_SIZE(access->seen_in))
			access->seen_in[line->bursts - 1] += line->bursts;
		line->last.burst = 0;
	}
}

/* A stride of a large power of two uses only a few of a cache's sets, up to those of one page. */
static double crowding(const struct access_record *access)
{
	uint64_t stride = (uint64_t)access->stride;

	if (!stride || stride % LINE_SIZE || !access_has_stride(access))
		return 1;
	return (double)MIN((stride & -stride) / LINE_SIZE, LINES_A_PAGE);
}

/* The chance that any one of an instruction's bursts touches a line which `bursts` of them were seen to. */
static double chance_of_touch(const struct access_record *access, uint32_t bursts)
{
	const uint64_t *seen = access->seen_in;
	double others = access->bursts - 1,
	       lines = (double)(access->span.end - access->span.start) / LINE_SIZE + 1;
	/* For a rare line, Good and Turing's estimate: by how many lines were seen once more. */
	double again = bursts > 2 ? bursts - 1
				  : (double)(seen[1] + 2 * seen[2] + 1) / (double)(seen[0] + seen[1] + 1);

	return MAX(again / others, (double)access->new_lines / access->bursts / lines);
}

static enum cache_level level_of_new_line(const struct access_record *access, const struct cache_line *line)
{
	enum cache_level level = LEVEL_1;

	if (access->bursts < FEWEST_BURSTS)
		return level;
	double chance = chance_of_touch(access, line->bursts);
	double between = LINE_SIZE * (double)access->lines_around / access->bursts / MIN(chance, 1);

	if (between * crowding(access) <= capacities[LEVEL_1])
		return LEVEL_1;
	for (level = LEVEL_2; level < LEVEL_MEMORY && between > capacities[level];)
		level++;
	return level;
}

/* Moves the line to the front of its set, and returns whether it was there. */
static bool cache_touch(uint64_t set[WAYS], uint64_t line)
{
	uint64_t moved = line;

	for (size_t i = 0; i < WAYS; i++) {
		uint64_t here = set[i];

		set[i] = moved;
		if (here == line)
			return true;
		moved = here;
	}
	return false;
}

static bool is_in_first(const struct locality *locality, uint64_t line)
{
	for (size_t i = 0; i < WAYS; i++)
		if (locality->first[line % FIRST_SETS][i] == line)
			return true;
	return false;
}

/* Pages lie anywhere in physical memory. */
static enum cache_level simulate(struct locality *locality, uint64_t line)
{
	if (cache_touch(locality->first[line % FIRST_SETS], line))
		return LEVEL_1;
	uint64_t set = (hash_mix(line / LINES_A_PAGE, 0) * LINES_A_PAGE + line % LINES_A_PAGE) % SECOND_SETS;
	return cache_touch(locality->second[set], line) ? LEVEL_2 : LEVEL_3;
}

static void judge_sharing(struct trace_step *step, const struct cache_line *line)
{
	struct access_record *access = &step->traced->access;
	unsigned threads = __builtin_popcount(line->threads);

	step->is_shared = line->meetings >= FEWEST_MEETINGS && line->has_met_across;
	access->in_turns += line->meetings >= FEWEST_MEETINGS && !line->has_met_across;
	access->shared += step->is_shared;
	access->falsely_shared += step->is_shared && 2 * line->overlaps < line->meetings;
	access->visited += !step->is_shared && threads > 1;
	access->threads = MAX(access->threads, step->is_shared ? threads : 0);
}

void locality_judge(struct locality *locality, struct trace *trace, uint32_t number)
{
	memset(locality->first, 0, sizeof locality->first);
	memset(locality->second, 0, sizeof locality->second);
	vec_for_each (step, &trace->steps) {
		struct access_record *access = &step->traced->access;

		if (!step->has_address)
			continue;
		assert(locality->next_touched < locality->touched.count);
		struct cache_line *line =
			table_at(&locality->lines, locality->touched.items[locality->next_touched++]);

		step->level = simulate(locality, line->key.number);
		if (line->last.burst != number)
			step->level = level_of_new_line(access, line);
		line->last.burst = number;
		judge_sharing(step, line);
		if (step->level == LEVEL_1 || step->is_shared)
			continue;
		/* The processor fetches ahead of code that goes from one line to the next. */
		step->is_streamed = is_in_first(locality, line->key.number - 1) ||
				    is_in_first(locality, line->key.number + 1);
		access->missed++;
		access->levels += step->level;
		access->streamed += step->is_streamed;
	}
}

uint64_t access_footprint(const struct access_record *access)
{
	uint64_t span = access->span.end - access->span.start;

	if (access->bursts < FEWEST_BURSTS || !access->new_lines)
		return 0;
	/* A span may take in two mappings, and the void between them. The count of lines tells. */
	double lines = (double)access->new_lines / access->bursts / chance_of_touch(access, 1);
	double step = access_has_stride(access) ? (double)magnitude(access->stride) : 0;

	return (double)span <= SPARSEST * MAX(lines, (double)access->seen_in[0]) * MAX(step, LINE_SIZE) ? span
													: 0;
}
