#include "binary/jitdump.h"

#include "base/sort.h"
#include "base/text.h"
#include "binary/search.h"

enum { MAGIC = 0x4a695444, TIMES_IN_CYCLES = 1, RECORD_HEADER_SIZE = 16 };
enum record_type { RECORD_LOAD, RECORD_MOVE, RECORD_LINES };

/* V8 signs its dumps in a spare word. */
#define V8_SIGNATURE 0xdeadbeef

struct jitdump {
	char *recorded_path, *path;
	struct mapped_file file;
	uint16_t machine;
	bool big_endian, in_cycles, is_from_v8;
	VEC(struct jit_load) loads;
	VEC(struct jit_code) codes; /* one for each load */
	struct once named;
	struct symbol_table lasting; /* the code that nothing ever shared an address with */
};

/* What earlier records leave for later ones. */
struct parsing {
	struct jitdump *dump;
	struct table lines_by_address, loads_by_index;
};

struct pending_lines {
	uint64_t address;
	struct reader lines;
};

struct indexed_load {
	uint64_t index;
	size_t place;
};

bool jitdump_is_named(const char *path)
{
	const char *base = path_base(path);

	return text_starts_with(base, "jit-") && base[4] >= '0' && base[4] <= '9' &&
	       text_ends_with(base, ".dump");
}

static void add_load(struct parsing *parsing, uint64_t address, uint64_t time, uint64_t index,
		     struct jit_code code)
{
	struct jitdump *dump = parsing->dump;
	struct range addresses = { address, address + code.bytes.size };

	if (addresses.start >= addresses.end)
		return;
	((struct indexed_load *)table_insert(&parsing->loads_by_index, &index, NULL))->place =
		dump->loads.count;
	vec_push(&dump->loads, (struct jit_load){ .addresses = addresses, .time = time });
	vec_push(&dump->codes, code);
}

static void read_load(struct parsing *parsing, struct reader *in, uint64_t time)
{
	reader_skip(in, 16); /* the process, the thread and the mapping */
	uint64_t address = reader_u64(in), size = reader_u64(in), index = reader_u64(in);
	struct jit_code code = { .name = reader_string(in), .first_address = address };
	struct pending_lines *pending = table_find(&parsing->lines_by_address, &address);

	code.bytes = reader_span(in, size);
	code.lines = pending ? pending->lines : reader_part(in, 0);
	if (pending)
		pending->lines = reader_part(in, 0);
	add_load(parsing, address, time, index, code);
}

static void read_move(struct parsing *parsing, struct reader *in, uint64_t time)
{
	reader_skip(in, 24); /* as for a load, and the old address */
	uint64_t address = reader_u64(in);
	reader_u64(in); /* the size, which cannot change */
	uint64_t index = reader_u64(in);
	const struct indexed_load *moved = table_find(&parsing->loads_by_index, &index);

	if (moved && !in->failed)
		add_load(parsing, address, time, index, parsing->dump->codes.items[moved->place]);
}

/* False if the file ends inside a record. */
static bool read_records(struct jitdump *dump, struct reader *in)
{
	struct parsing parsing = { dump, TABLE_OF(struct pending_lines, address),
				   TABLE_OF(struct indexed_load, index) };

	while (reader_left(in)) {
		uint32_t type = reader_u32(in);
		uint64_t size = reader_u32(in), time = reader_u64(in);
		struct reader record = reader_part(in, size - RECORD_HEADER_SIZE);

		if (type == RECORD_LOAD) {
			read_load(&parsing, &record, time);
		} else if (type == RECORD_MOVE) {
			read_move(&parsing, &record, time);
		} else if (type == RECORD_LINES) {
			uint64_t address = reader_u64(&record);

			((struct pending_lines *)table_insert(&parsing.lines_by_address, &address, NULL))
				->lines = record;
		}
	}
	table_deinit(&parsing.lines_by_address);
	table_deinit(&parsing.loads_by_index);
	return !in->failed;
}

/* Two loads overlap only if one holds the start of the other, so it is enough to watch the starts. */
struct watched_start {
	uint64_t address;
	uint32_t generations; /* how many have had code there */
};

static void assign_generations(struct jitdump *dump)
{
	struct table distinct = TABLE_OF(struct watched_start, address);
	size_t count;

	vec_for_each (load, &dump->loads)
		table_insert(&distinct, &load->addresses.start, NULL);
	struct watched_start *starts = table_release(&distinct, &count);
	sort_by_key(starts, count, sizeof *starts);
	vec_for_each (load, &dump->loads) {
		size_t first = count_below(starts, count, sizeof *starts, load->addresses.start);
		size_t end = count_below(starts, count, sizeof *starts, load->addresses.end);

		for (size_t i = first; i < end; i++)
			load->generation = MAX(load->generation, starts[i].generations);
		for (size_t i = first; i < end; i++)
			starts[i].generations = load->generation + 1;
	}
	free(starts);
	table_deinit(&distinct);
}

static void parse(struct jitdump *dump, struct warnings *warnings)
{
	dump->big_endian = dump->file.bytes.size && dump->file.bytes.data[0] == MAGIC >> 24;
	struct reader in = reader_of(dump->file.bytes, dump->big_endian);
	uint32_t magic = reader_u32(&in);

	reader_u32(&in); /* the version: all have had the same records */
	uint32_t header_size = reader_u32(&in);
	dump->machine = reader_u32(&in);
	dump->is_from_v8 = reader_u32(&in) == V8_SIGNATURE;
	reader_skip(&in, 12); /* the process and the time */
	dump->in_cycles = reader_u64(&in) & TIMES_IN_CYCLES;
	if (magic != MAGIC || header_size < reader_offset(&in) || !reader_seek(&in, header_size) || in.failed)
		warnings_add(warnings, "%s is not a jitdump file, so code made at run time is unknown",
			     dump->path);
	else if (!read_records(dump, &in))
		warnings_add(warnings,
			     "%s is cut short after %zu functions, and later ones are unknown; let the "
			     "program exit by itself",
			     dump->path, dump->loads.count);
	assign_generations(dump);
}

static struct jitdump *open_dump(struct binary_finder *finder, const char *path)
{
	struct jitdump *dump = xcalloc(1, sizeof *dump);

	dump->recorded_path = xstrdup(path);
	dump->path = search_side_file(finder, path, &dump->file);
	if (dump->path)
		parse(dump, finder->warnings);
	else
		warnings_add(finder->warnings,
			     "%s was not found, so code made at run time is unknown; name its folder with "
			     "--search-path",
			     path);
	return dump;
}

static struct jitdump *dump_for(struct binary_finder *finder, const char *path)
{
	struct jitdump *found = NULL;

	pthread_mutex_lock(&finder->dumps_lock);
	vec_for_each (dump, &finder->dumps)
		if (text_equal((*dump)->recorded_path, path))
			found = *dump;
	if (!found) {
		found = open_dump(finder, path);
		vec_push(&finder->dumps, found);
	}
	pthread_mutex_unlock(&finder->dumps_lock);
	return found;
}

void jitdump_destroy(struct jitdump *dump)
{
	symbol_table_deinit(&dump->lasting);
	vec_deinit(&dump->loads);
	vec_deinit(&dump->codes);
	mapped_file_close(&dump->file);
	free(dump->recorded_path);
	free(dump->path);
	free(dump);
}

struct jit_loads jitdump_loads(struct binary_finder *finder, const char *path)
{
	const struct jitdump *dump = dump_for(finder, path);

	return (struct jit_loads){ dump->loads.items, dump->loads.count, dump->in_cycles };
}

void load_jit(struct binary *binary)
{
	const struct jitdump *dump = dump_for(binary->finder, binary->request.path);
	elf_abi_lookup *abi_of = binary->finder->search->abi_of;
	const struct elf_abi *abi = abi_of ? abi_of(dump->machine) : NULL;

	/* The ends of functions go first, so that the sort leaves them before a start at the same address. */
	for (size_t i = 0; i < dump->loads.count; i++)
		if (dump->loads.items[i].generation == binary->request.generation &&
		    reader_left(&dump->codes.items[i].lines))
			vec_push(&binary->lines,
				 (struct code_line){ .address = dump->loads.items[i].addresses.end });
	for (size_t i = 0; i < dump->loads.count; i++) {
		const struct jit_load *load = &dump->loads.items[i];
		const struct jit_code *code = &dump->codes.items[i];

		if (load->generation != binary->request.generation)
			continue;
		add_loose_function(binary, code->name, load->addresses, code->bytes);
		add_jit_lines(binary, code, load->addresses.start, dump->is_from_v8);
	}
	settle_loose_code(binary);
	if (abi)
		binary->format = (struct binary_format){ dump->machine, abi->is_64_bit, dump->big_endian,
							 .is_position_independent = true };
	binary->path = dump->path;
	binary->is_verified = true;
}

static void find_lasting_code(struct jitdump *dump)
{
	__typeof__(dump->lasting.symbols) *symbols = &dump->lasting.symbols;
	uint64_t reach = 0;
	size_t kept = 0;

	for (size_t i = 0; i < dump->loads.count; i++)
		vec_push(symbols, (struct symbol){ dump->loads.items[i].addresses.start,
						   dump->loads.items[i].addresses.end,
						   .raw_name = dump->codes.items[i].name });
	sort_by_key(symbols->items, symbols->count, sizeof *symbols->items);
	vec_for_each (symbol, symbols) {
		bool is_alone = symbol->start >= reach &&
				(symbol == vec_last(symbols) || symbol[1].start >= symbol->end);

		reach = MAX(reach, symbol->end);
		if (is_alone)
			symbols->items[kept++] = *symbol;
	}
	symbols->count = kept;
}

const char *jit_outside_name(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	struct jitdump *dump = dump_for(binary->finder, binary->request.path);

	if (once_begin(&dump->named)) {
		find_lasting_code(dump);
		once_end(&dump->named);
	}
	const struct symbol *symbol = symbol_table_at(&dump->lasting, address);
	if (!symbol)
		return NULL;
	*offset = address - symbol->start;
	return symbol->raw_name;
}
