/* pprof's profile.proto, in gzip. Its tables are numbered in the order in which the samples need them. */
#include "base/io/gzip.h"
#include "base/names.h"
#include "render/escape.h"
#include "render/export/formats.h"
#include "render/export/protobuf.h"

/* The numbers of each message's fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DEFAULT_TYPE = 14
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

enum { PAGE = 4096 };

/* Locations have link-time addresses, so each binary is described as if mapped where it was linked. */
struct pprof_mapping {
	const struct image *image;
	struct range addresses;
	uint64_t offset; /* of the first address, in the file */
	uint64_t samples;
	bool has_functions, has_lines;
};

struct pprof_function {
	uint64_t name, system_name, file;
};

struct pprof {
	const struct export_view *export;
	struct buffer profile;
	struct names names;
	struct table strings, functions, mappings;
	uint32_t *locations; /* for each location, its id or 0 */
	uint32_t location_count;
	struct buffer sample, location, part, text;
};

/* A message's fields may come in any order, so a string is written when it is first met. */
static uint64_t string_id(struct pprof *pprof, const char *text)
{
	const char *key = names_intern(&pprof->names, text);
	bool is_new;
	const void *entry = table_insert(&pprof->strings, &key, &is_new);

	if (is_new) {
		escape_text(&pprof->text, key);
		put_bytes(&pprof->profile, PROFILE_STRING, &pprof->text);
	}
	return table_index(&pprof->strings, entry);
}

static uint64_t function_id(struct pprof *pprof, const struct code_location *frame)
{
	const char *system_name =
		frame->inlined ? frame->inlined->linkage_name : frame->resolved.symbol->raw_name;
	struct pprof_function key;
	bool is_new;

	key.name = string_id(pprof, location_function_name(frame));
	key.system_name = system_name ? string_id(pprof, system_name) : key.name;
	key.file = string_id(pprof, frame->line.file ? frame->line.file->path : "");
	const void *entry = table_insert(&pprof->functions, &key, &is_new);
	uint64_t id = table_index(&pprof->functions, entry) + 1;
	if (is_new) {
		put_number(&pprof->part, FUNCTION_ID, id);
		put_number(&pprof->part, FUNCTION_NAME, key.name);
		put_number(&pprof->part, FUNCTION_SYSTEM_NAME, key.system_name);
		put_number(&pprof->part, FUNCTION_FILE, key.file);
		put_bytes(&pprof->profile, PROFILE_FUNCTION, &pprof->part);
	}
	return id;
}

static struct pprof_mapping *mapping_of(struct pprof *pprof, const struct code_location *location)
{
	uint64_t address = location->resolved.address, page = address & ~(uint64_t)(PAGE - 1);
	bool is_new;
	struct pprof_mapping *mapping = table_insert(&pprof->mappings, &location->resolved.image, &is_new);

	if (is_new || page < mapping->addresses.start) {
		uint64_t offset = location->ip.offset - location->ip.is_return;

		mapping->addresses.start = page;
		mapping->offset = location->resolved.image->request.kind == BINARY_FILE
					  ? offset - MIN(offset, address - page)
					  : 0;
	}
	mapping->addresses.end = MAX(mapping->addresses.end, MAX(page + PAGE, address));
	mapping->has_functions |= location->resolved.symbol != NULL;
	mapping->has_lines |= location->line.file != NULL;
	return mapping;
}

static uint64_t location_id(struct pprof *pprof, const struct code_location *location)
{
	uint32_t *id = &pprof->locations[table_index(&pprof->export->locations.table, location)];

	if (*id)
		return *id;
	*id = ++pprof->location_count;
	put_number(&pprof->location, LOCATION_ID, *id);
	if (location->ip.module != MODULE_UNKNOWN)
		put_number(&pprof->location, LOCATION_MAPPING,
			   table_index(&pprof->mappings, mapping_of(pprof, location)) + 1);
	put_number(&pprof->location, LOCATION_ADDRESS, location->resolved.address);
	array_for_each (frame, location->frames, location->frame_count) {
		if (!location_function_name(frame))
			continue;
		uint64_t function = function_id(pprof, frame);
		put_number(&pprof->part, LINE_FUNCTION, function);
		put_number(&pprof->part, LINE_NUMBER, frame->line.line);
		put_bytes(&pprof->location, LOCATION_LINE, &pprof->part);
	}
	put_bytes(&pprof->profile, PROFILE_LOCATION, &pprof->location);
	return *id;
}

static void put_label(struct pprof *pprof, const char *key, const char *text)
{
	put_number(&pprof->part, LABEL_KEY, string_id(pprof, key));
	put_number(&pprof->part, LABEL_TEXT, string_id(pprof, text));
	put_bytes(&pprof->sample, SAMPLE_LABEL, &pprof->part);
}

static void put_sample(struct pprof *pprof, const struct export_sample *sample, struct buffer *scratch)
{
	const struct data_access *access = sample->access;

	for (uint32_t i = 0; i < sample->depth; i++)
		buffer_uleb(scratch, location_id(pprof, sample->locations[i]));
	put_bytes(&pprof->sample, SAMPLE_LOCATIONS, scratch);
	vec_for_each (event, &pprof->export->events) {
		buffer_uleb(scratch, *event == sample->event ? sample->tally.samples : 0);
		buffer_uleb(scratch, *event == sample->event ? sample->tally.period : 0);
	}
	put_bytes(&pprof->sample, SAMPLE_VALUES, scratch);
	put_label(pprof, "comm", sample->comm);
	if (pprof->export->is_wall)
		put_label(pprof, "state", state_name(sample->state));
	if (sample->lock)
		put_label(pprof, "lock", sample->lock);
	if (sample->is_idle)
		put_label(pprof, "idle", "idle");
	if (access)
		put_label(pprof, "type", data_access_full_type_name(access));
	if (access && access->class == CLASS_TYPED && access->path) {
		buffer_printf(scratch, "%s.%s", access->type->full_name, access->path);
		put_label(pprof, "field", buffer_string(scratch));
		scratch->size = 0;
	}
	put_bytes(&pprof->profile, PROFILE_SAMPLE, &pprof->sample);
	if (sample->locations[0]->ip.module != MODULE_UNKNOWN)
		mapping_of(pprof, sample->locations[0])->samples += sample->tally.samples;
}

static void put_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
	put_number(&pprof->part, VALUE_TYPE, string_id(pprof, name));
	put_number(&pprof->part, VALUE_UNIT, string_id(pprof, unit));
	put_bytes(&pprof->profile, PROFILE_SAMPLE_TYPE, &pprof->part);
}

/* "wall" is what pprof's other writers call it. */
static const char *type_of(const struct event *event)
{
	return event->is_wall ? "wall" : event->name;
}

static void put_sample_types(struct pprof *pprof)
{
	const struct export_view *export = pprof->export;

	vec_for_each (event, &export->events) {
		char *samples = export->events.count > 1 ? xasprintf("%s_samples", (*event)->name)
							 : xstrdup("samples");

		put_sample_type(pprof, samples, "count");
		put_sample_type(pprof, type_of(*event), event_counts_time(*event) ? "nanoseconds" : "count");
		free(samples);
	}
	if (export->events.count)
		put_number(&pprof->profile, PROFILE_DEFAULT_TYPE,
			   string_id(pprof, type_of(export->events.items[0])));
	else
		put_sample_type(pprof, "samples", "count");
}

static void put_mapping(struct pprof *pprof, const struct pprof_mapping *mapping)
{
	struct build_id id = image_build_id(mapping->image);
	struct buffer *out = &pprof->part;

	put_number(out, MAPPING_ID, table_index(&pprof->mappings, mapping) + 1);
	put_number(out, MAPPING_START, mapping->addresses.start);
	put_number(out, MAPPING_LIMIT, mapping->addresses.end);
	put_number(out, MAPPING_OFFSET, mapping->offset);
	put_number(out, MAPPING_FILE, string_id(pprof, mapping->image->request.path));
	put_number(out, MAPPING_BUILD_ID, string_id(pprof, build_id_text(&id).hex));
	put_number(out, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
		put_number(out, field, mapping->has_lines);
	put_bytes(&pprof->profile, PROFILE_MAPPING, out);
}

/* pprof takes the first for the program, so that is the hottest. */
static void put_mappings(struct pprof *pprof)
{
	const struct pprof_mapping *hottest = NULL;

	table_for_each (const struct pprof_mapping, mapping, &pprof->mappings)
		if (!hottest || mapping->samples > hottest->samples)
			hottest = mapping;
	if (hottest)
		put_mapping(pprof, hottest);
	table_for_each (const struct pprof_mapping, mapping, &pprof->mappings)
		if (mapping != hottest)
			put_mapping(pprof, mapping);
}

void export_pprof(struct buffer *out, const struct export_view *export)
{
	struct buffer scratch = { 0 };
	struct pprof pprof = {
		.export = export,
		.strings = TABLE_OF_KEYS(char *),
		.functions = TABLE_OF_KEYS(struct pprof_function),
		.mappings = TABLE_OF(struct pprof_mapping, image),
		.locations = xcalloc(export->locations.table.count, sizeof *pprof.locations),
	};

	string_id(&pprof, "");
	put_sample_types(&pprof);
	vec_for_each (sample, &export->samples)
		put_sample(&pprof, sample, &scratch);
	put_mappings(&pprof);
	gzip_add(out, &pprof.profile);

	struct buffer *buffers[] = { &scratch,	      &pprof.profile, &pprof.sample,
				     &pprof.location, &pprof.part,    &pprof.text };
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		buffer_deinit(buffers[i]);
	table_deinit(&pprof.strings);
	table_deinit(&pprof.functions);
	table_deinit(&pprof.mappings);
	names_deinit(&pprof.names);
	free(pprof.locations);
}
