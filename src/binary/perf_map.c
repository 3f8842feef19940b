/* The loader of perf-PID.map files, in which a JIT compiler lists "START SIZE NAME" for the code it makes. */
#include "base/sort.h"
#include "base/text.h"
#include "binary/search.h"

struct map_entry {
	struct range addresses;
	const char *name;
	size_t line;
};

struct map_entries {
	struct map_entry *items;
	size_t count, capacity;
};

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

static void parse_map(struct binary *binary, const char *path, char *text, struct map_entries *entries)
{
	size_t number = 0, bad_count = 0, first_bad = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		struct map_entry entry = { .line = ++number };

		if (!line[strspn(line, " \t\r")])
			continue;
		if (!parse_entry(binary, line, &entry))
			first_bad = bad_count++ ? first_bad : number;
		else if (entry.addresses.start < entry.addresses.end)
			vec_push(entries, entry);
	}
	if (bad_count)
		warnings_add(binary->finder->warnings,
			     "%s:%zu: not \"START SIZE NAME\" with numbers in hex; lines left out: %zu", path,
			     first_bad, bad_count);
}

/* The map has no times, so where code took the place of other code the later has it. Says if any did. */
static bool add_latest(struct binary *binary, struct map_entries *entries)
{
	const struct map_entry *cover = NULL; /* the latest of those that reach the address */
	bool any_reused = false;

	sort_by_key(entries->items, entries->count, sizeof *entries->items);
	vec_for_each (entry, entries) {
		const struct map_entry *next = entry == vec_last(entries) ? NULL : entry + 1;
		struct range addresses = entry->addresses;

		if (next && next->addresses.start == addresses.start) {
			any_reused |= !text_equal(next->name, entry->name);
			continue;
		}
		if (cover && cover->addresses.end > addresses.start) {
			any_reused = true;
			if (cover->line > entry->line)
				addresses.start = cover->addresses.end;
		}
		if (addresses.start >= addresses.end)
			continue;
		add_loose_function(binary, entry->name, addresses, (struct span){ 0 });
		cover = entry;
	}
	return any_reused;
}

static void load_entries(struct binary *binary, const char *path, struct span contents)
{
	char *text = xstrndup(contents.size ? (const char *)contents.data : "", contents.size);
	struct map_entries entries = { 0 };

	parse_map(binary, path, text, &entries);
	free(text);
	if (add_latest(binary, &entries))
		warnings_add(binary->finder->warnings,
			     "%s gives some addresses more than one name, and the last is shown; a jitdump "
			     "file tells them apart by time",
			     path);
	settle_loose_code(binary);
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
	struct mapped_file file;

	if (!text_ends_with(recorded, ".map")) {
		binary->problem = xasprintf("%s: no file lies behind this memory", recorded);
		return;
	}
	binary->map_path = search_side_file(binary->finder, recorded, &file);
	if (binary->map_path)
		load_entries(binary, binary->map_path, file.bytes);
	else
		binary->problem =
			xasprintf("%s was not found, so code made at run time has no names; have the runtime "
				  "write it (node --perf-basic-prof), or name its folder with --search-path",
				  recorded);
	mapped_file_close(&file);
}
