/* The loader of perf-PID.map files, in which a JIT compiler lists "START SIZE NAME" for the code it makes. */
#include "base/sort.h"
#include "base/text.h"
#include "binary/jit/file.h"
#include "binary/search/search.h"

/* A name lists no more than so many of the functions that had one address. */
enum { NAMES_LISTED = 3 };

struct map_entry {
	struct range addresses;
	const char *name;
	size_t line;
};

typedef VEC(struct map_entry) map_entry_list;

static bool parse_number(char **at, uint64_t *value)
{
	const char *start = *at;

	*value = strtoull(start, at, 16);
	return *at != start && (**at == ' ' || **at == '\t');
}

static bool parse_entry(struct binary *binary, char *line, struct map_entry *entry)
{
	uint64_t size;

	if (!parse_number(&line, &entry->addresses.start) || !parse_number(&line, &size))
		return false;
	line += strspn(line, " \t");
	size_t length = strlen(line);
	while (length && strchr(" \t\r", line[length - 1]))
		length--;
	entry->addresses.end = entry->addresses.start + size;
	entry->name = arena_strndup(&binary->memory, line, length);
	return length && entry->addresses.end >= entry->addresses.start;
}

/* Two writers, or a crash, leave runs of NULs. They end a line too. */
static void parse_map(struct binary *binary, const char *path, char *text, const char *end,
		      map_entry_list *entries)
{
	size_t number = 1, bad_count = 0, first_bad = 0;

	for (char *line = text, *stop; line < end; line = stop + 1) {
		struct map_entry entry = { .line = number };

		stop = strchrnul(line, '\n');
		number += *stop == '\n';
		*stop = '\0';
		line += text_bom_size(line, (size_t)(stop - line));
		if (!line[strspn(line, " \t\r")])
			continue;
		if (!parse_entry(binary, line, &entry))
			first_bad = bad_count++ ? first_bad : entry.line;
		else if (entry.addresses.start < entry.addresses.end)
			vec_push(entries, entry);
	}
	if (bad_count)
		warnings_add(
			binary->finder->warnings,
			"%s:%zu: not \"START SIZE NAME\" with numbers in hex, in UTF-8; lines left out: %zu",
			path, first_bad, bad_count);
}

/* Of the entries that cover an address, those of distinct names that reach farthest, the farthest first. */
struct covering {
	struct map_entry entries[NAMES_LISTED + 2];
	size_t count;
};

static void cover(struct covering *covering, struct map_entry entry)
{
	size_t at = 0;

	while (at < covering->count && !text_equal(covering->entries[at].name, entry.name))
		at++;
	if (at < covering->count) {
		entry.addresses.end = MAX(entry.addresses.end, covering->entries[at].addresses.end);
		entry.name = covering->entries[at].name;
	} else {
		covering->count++;
	}
	for (; at && covering->entries[at - 1].addresses.end < entry.addresses.end; at--)
		covering->entries[at] = covering->entries[at - 1];
	covering->entries[at] = entry;
	covering->count = MIN(covering->count, NAMES_LISTED + 1);
}

static int compare_lines(const void *left, const void *right)
{
	const struct map_entry *a = left, *b = right;

	return COMPARE(a->line, b->line);
}

/* The map has no times, so where code took the place of other code, any of it may have run. */
static const char *name_of(struct binary *binary, struct covering covering)
{
	qsort(covering.entries, covering.count, sizeof *covering.entries, compare_lines);
	const char *name = covering.entries[0].name;
	for (size_t i = 1; i < covering.count; i++)
		name = arena_printf(&binary->memory, "%s or %s", name,
				    i < NAMES_LISTED ? covering.entries[i].name : "another");
	return name;
}

static void add_piece(struct binary *binary, const char *name, struct range addresses)
{
	struct symbol *last =
		binary->own_symbols.symbols.count ? vec_last(&binary->own_symbols.symbols) : NULL;

	if (last && last->raw_name == name && last->end == addresses.start)
		last->end = addresses.end;
	else
		add_generated_function(binary, name, addresses, (struct span){ 0 });
}

/* Adds a symbol for each range of addresses. Returns whether any range has several names. */
static bool add_functions(struct binary *binary, map_entry_list *entries)
{
	struct covering covering = { 0 };
	bool any_reused = false;

	vec_sort_by_key(entries);
	vec_for_each (entry, entries) {
		uint64_t next = entry == vec_last(entries) ? UINT64_MAX : entry[1].addresses.start;

		cover(&covering, *entry);
		for (uint64_t at = entry->addresses.start, end; at < next && covering.count; at = end) {
			end = MIN(next, covering.entries[covering.count - 1].addresses.end);
			any_reused |= covering.count > 1;
			add_piece(binary, name_of(binary, covering), (struct range){ at, end });
			while (covering.count && covering.entries[covering.count - 1].addresses.end <= end)
				covering.count--;
		}
	}
	return any_reused;
}

static void load_entries(struct binary *binary, const char *path, struct span contents)
{
	struct buffer text = { 0 };
	map_entry_list entries = { 0 };

	buffer_add(&text, contents.data, contents.size);
	buffer_string(&text);
	parse_map(binary, path, text.data, text.data + text.size, &entries);
	buffer_deinit(&text);
	if (add_functions(binary, &entries))
		warnings_add(
			binary->finder->warnings,
			"%s gives some addresses more than one name, and they are shown as \"A or B\"; a "
			"jitdump file tells them apart by time",
			path);
	finish_generated_code(binary);
	if (entries.count)
		binary->problem = xasprintf("%s has names but no code; have the runtime write a jitdump file "
					    "(node --perf-prof), and record with -k mono",
					    path);
	else
		binary->problem = xasprintf("%s names no code; let the runtime finish writing it", path);
	vec_deinit(&entries);
}

void load_perf_map(struct binary *binary)
{
	const char *recorded = binary->request.path;

	if (!text_ends_with(recorded, ".map")) {
		binary->problem = xasprintf("%s: no file lies behind this memory", recorded);
		return;
	}
	struct jit_file map = jit_file_open(binary->finder, &binary->request);
	binary->map_path = map.path ? xstrdup(map.path) : NULL;
	if (map.path)
		load_entries(binary, map.path, map.file.bytes);
	else if (map.rejection)
		binary->problem = xasprintf("%s, and code made at run time has no names; name the folder of "
					    "the right map with --search-path",
					    map.rejection);
	else
		binary->problem =
			xasprintf("%s was not found, so code made at run time has no names; have the runtime "
				  "write it (node --perf-basic-prof), or name its folder with --search-path",
				  recorded);
	jit_file_close(&map);
}
