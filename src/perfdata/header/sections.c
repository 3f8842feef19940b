#include "perfdata/header/sections.h"

enum { MAGIC_SIZE = 8, SECTION_SIZE = 16, HEADER_SIZE = 104, OLDEST_HEADER_SIZE = 56, FEATURES_AT = 72 };

static struct file_section read_section(struct reader *in)
{
	struct file_section section;

	section.offset = reader_u64(in);
	section.size = reader_u64(in);
	return section;
}

static bool has_magic(struct span start, const char *magic)
{
	return memcmp(start.data, magic, MAGIC_SIZE) == 0;
}

struct error *sections_identify(struct span start, bool *swap, bool *is_pipe)
{
	if (!start.size)
		return error_create(
			"it is empty (zero-sized data). Record with `perf record`, and let it finish");
	if (start.size < PIPE_HEADER_SIZE ||
	    !(has_magic(start, "PERFILE2") || has_magic(start, "2ELIFREP") || has_magic(start, "PERFFILE")))
		return error_create("it is not a recording (incompatible file format). Give -i a file that "
				    "`perf record` wrote, unpacked");

	/* The oldest magic reads the same in both byte orders; the size after it never does. */
	*swap = load_u64(start.data + MAGIC_SIZE, false) > UINT32_MAX;
	*is_pipe = load_u64(start.data + MAGIC_SIZE, *swap) == PIPE_HEADER_SIZE;
	return NULL;
}

static struct error *read_events(struct header *header, struct span file, struct file_section table,
				 uint64_t entry_size)
{
	struct span entries, ids;
	uint64_t id_bytes = 0;

	if (entry_size < ATTR_MIN_SIZE + SECTION_SIZE ||
	    !span_slice(file, table.offset, table.size, &entries))
		return error_create(
			"its list of events is damaged or cut off. Copy it again, or record again");
	struct reader in = reader_of(entries, header->swap != HOST_IS_BIG_ENDIAN);
	while (reader_left(&in) >= entry_size) {
		struct span attr = reader_span(&in, entry_size - SECTION_SIZE);
		struct file_section id_list = read_section(&in);

		/* Lists that overlap could make a small file cost any amount of work. */
		if (!span_slice(file, id_list.offset, id_list.size, &ids) ||
		    (id_bytes += ids.size) > file.size)
			ids = (struct span){ 0 };
		struct error *error = header_add_event(header, attr, ids);
		if (error)
			return error;
	}
	return NULL;
}

/*
 * The set of features is an array of the writer's `long`, and nothing says how wide that was. It matters only
 * in big-endian files, where the right guess is the one that finds the features that every recording has.
 */
static void read_feature_set(struct reader *in, bool present[FEATURE_COUNT])
{
	const uint64_t usual = BIT(FEATURE_HOSTNAME) | BIT(FEATURE_OS_RELEASE) | BIT(FEATURE_ARCH);
	uint64_t words[FEATURE_COUNT / 64];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = reader_u64(in);
	bool is_big_endian = in->swap != HOST_IS_BIG_ENDIAN;
	bool has_narrow_words =
		is_big_endian && !(words[0] & usual) && (words[0] >> 32 & usual || !(uint32_t)words[0]);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		present[feature] = words[feature / 64] & BIT(feature % 64 ^ (has_narrow_words ? 32 : 0));
}

/* False if any is missing. */
static bool read_features(struct header *header, struct reader *in, struct span file, uint64_t table_offset)
{
	bool present[FEATURE_COUNT], is_whole = true;

	reader_seek(in, FEATURES_AT);
	read_feature_set(in, present);
	reader_seek(in, table_offset);
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!present[feature])
			continue;
		struct file_section section = read_section(in);
		if (in->failed || !span_slice(file, section.offset, section.size, &header->features[feature]))
			is_whole = false;
	}
	return is_whole;
}

struct error *sections_read(struct sections *sections, struct header *header, struct span file)
{
	struct reader in = reader_of(file, header->swap != HOST_IS_BIG_ENDIAN);
	struct span names;

	reader_skip(&in, MAGIC_SIZE);
	uint64_t header_size = reader_u64(&in), attr_entry_size = reader_u64(&in);
	struct file_section attrs = read_section(&in), data = read_section(&in),
			    tracepoints = read_section(&in);
	if (in.failed || header_size < OLDEST_HEADER_SIZE || header_size > file.size ||
	    data.offset > file.size || data.offset < header_size)
		return error_create("its header is damaged or cut off. Copy it again, or record again");
	struct error *error = read_events(header, file, attrs, attr_entry_size);
	if (error)
		return error;
	if (span_slice(file, tracepoints.offset, tracepoints.size, &names))
		header_name_tracepoints(header, names);

	uint64_t room = file.size - data.offset;
	*sections = (struct sections){
		.data = { file.data + data.offset, data.size ? MIN(data.size, room) : room },
		.data_offset = data.offset,
		.stated_data_size = data.size,
		.is_unfinished = !data.size,
		.lacks_features = !data.size || data.size > room,
	};
	if (!sections->lacks_features && header_size >= HEADER_SIZE)
		sections->lacks_features = !read_features(header, &in, file, data.offset + data.size);
	return NULL;
}
