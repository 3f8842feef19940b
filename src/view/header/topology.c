#include "perfdata/header/features.h"
#include "view/header/header_lines.h"
#include "view/sizes.h"

static void add_siblings(struct header_lines *lines, struct reader list, const char *kind)
{
	for_each_listed (&list)
		header_line(lines, "sibling %-7s : %s", kind, feature_read_string(&list));
}

/* A reader of the list of strings that `in` moves past. */
static struct reader skip_strings(struct reader *in)
{
	struct reader list = *in;

	for_each_listed (in)
		feature_read_string(in);
	return list;
}

/* Later versions of perf have added the ids, and then the dies. */
void describe_cpus(struct header_lines *lines, const struct header *header, struct reader *in)
{
	struct reader counts = feature_reader(header, FEATURE_CPU_COUNT);
	uint64_t count = reader_u32(&counts);
	struct reader sockets = skip_strings(in), threads = skip_strings(in);
	struct reader ids = reader_part(in, count * 2 * sizeof(uint32_t));
	struct reader dies = skip_strings(in), die_ids = reader_part(in, count * sizeof(uint32_t));

	add_siblings(lines, sockets, "sockets");
	add_siblings(lines, dies, "dies");
	add_siblings(lines, threads, "threads");
	if (!reader_left(&ids))
		header_line(lines, "Core ID and Socket ID information is not available");
	for (unsigned cpu = 0; reader_left(&ids); cpu++) {
		int core = (int)reader_u32(&ids), socket = (int)reader_u32(&ids);

		if (reader_left(&die_ids))
			header_line(lines, "CPU %u: Core ID %d, Die ID %d, Socket ID %d", cpu, core,
				    (int)reader_u32(&die_ids), socket);
		else
			header_line(lines, "CPU %u: Core ID %d, Socket ID %d", cpu, core, socket);
	}
}

void describe_nodes(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	for_each_listed (in) {
		uint32_t node = reader_u32(in);
		uint64_t total = reader_u64(in), unused = reader_u64(in);

		header_line(lines, "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB", node,
			    total, unused);
		header_line(lines, "node%u cpu list : %s", node, feature_read_string(in));
	}
}

void describe_caches(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	reader_u32(in); /* a version */
	header_line(lines, "CPU cache info:");
	for_each_listed (in) {
		uint32_t level = reader_u32(in);

		reader_skip(in, 3 * sizeof(uint32_t)); /* the size of a line, the sets and the ways */
		const char *type = feature_read_string(in), *size = feature_read_string(in);
		header_line(lines, " L%u %-15s %8s [%s]", level, type, size, feature_read_string(in));
	}
}

/* As "0-23,32". Returns how many are set. */
static uint64_t add_set_bits(struct buffer *out, struct reader *in)
{
	uint64_t size = reader_u64(in), word = 0, count = 0, run = 0;
	struct reader words = reader_part(in, (size / 64 + (size % 64 != 0)) * sizeof word);

	for (uint64_t bit = 0; bit <= size && (bit == size || !words.failed); bit++) {
		if (bit % 64 == 0 && bit < size)
			word = reader_u64(&words);
		if (bit < size && word & BIT(bit % 64)) {
			if (!run++)
				buffer_printf(out, "%s%" PRIu64, count ? "," : "", bit);
			count++;
			continue;
		}
		if (run > 1)
			buffer_printf(out, "-%" PRIu64, bit - 1);
		run = 0;
	}
	return count;
}

void describe_memory(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	reader_u64(in); /* a version */
	uint64_t block_size = reader_u64(in), count = reader_u64(in);
	struct buffer blocks = { 0 }, size = { 0 };

	header_line(lines, "memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):", count, block_size);
	for (; count && reader_left(in); count--, blocks.size = size.size = 0) {
		uint64_t node = reader_u64(in);

		reader_u64(in); /* the size of its set of blocks, which that repeats */
		word_binary_size(&size, add_set_bits(&blocks, in) * block_size);
		header_line(lines, " %3" PRIu64 " [%s]: %s", node, buffer_string(&size),
			    buffer_string(&blocks));
	}
	buffer_deinit(&blocks);
	buffer_deinit(&size);
}

void describe_hybrid_cpus(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	header_line(lines, "hybrid cpu system:");
	for_each_listed (in) {
		const char *pmu = feature_read_string(in);

		header_line(lines, "%s cpu list : %s", pmu, feature_read_string(in));
	}
}

void describe_domains(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	enum { FIRST_WITH_NAMES = 17 };
	uint32_t version = reader_u32(in);

	header_line(lines, "schedstat version\t: %u", version);
	header_line(lines, "Maximum sched domains\t: %u", reader_u32(in));
	while (reader_left(in) >= 2 * sizeof(uint32_t)) {
		header_line(lines, "cpu\t\t: %u", reader_u32(in));
		header_line(lines, "nr_domains\t: %u", load_u32(in->at, in->swap));
		for_each_listed (in) {
			header_line(lines, "Domain\t\t: %u", reader_u32(in));
			if (version >= FIRST_WITH_NAMES)
				header_line(lines, "Domain name      : %s", feature_read_string(in));
			header_line(lines, "Domain cpu map   : %s", feature_read_string(in));
			header_line(lines, "Domain cpu list  : %s", feature_read_string(in));
		}
	}
}
