#include "binary/jit/jitdump.h"

#include "base/sort.h"
#include "base/text.h"
#include "binary/jit/file.h"
#include "binary/search/search.h"

enum { MAGIC = 0x4a695444, TIMES_IN_CYCLES = 1, RECORD_HEADER_SIZE = 16 };
enum jitdump_record { RECORD_LOAD, RECORD_MOVE, RECORD_LINES, RECORD_CLOSE, RECORD_UNWINDING };

/* V8 signs its dumps in a spare word. */
#define V8_SIGNATURE 0xdeadbeef

struct jitdump {
	struct jit_file source;
	uint16_t machine;
	bool big_endian, in_cycles, is_from_v8;
	VEC(struct jit_load) loads;
	VEC(struct jit_code) codes; /* one for each load */
	struct ordered *by_generation; /* the loads' indices */
	struct jit_load *by_time;
	struct once named;
	struct symbol_table unambiguous; /* the code that nothing ever shared an address with */
};

/* What earlier records leave for later ones. */
struct jitdump_parsing {
	struct jitdump *dump;
	struct table lines_by_address, loads_by_index;
	struct span frames; /* for the next load */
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

static void add_load(struct jitdump_parsing *parsing, uint64_t address, uint64_t time, uint64_t index,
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

static void read_load(struct jitdump_parsing *parsing, struct reader *in, uint64_t time)
{
	reader_skip(in, 16); /* the process, the thread and the mapping */
	uint64_t address = reader_u64(in), size = reader_u64(in), index = reader_u64(in);
	struct jit_code code = { .name = reader_string(in), .first_address = address };
	struct pending_lines *pending = table_find(&parsing->lines_by_address, &address);

	code.bytes = reader_span(in, size);
	code.frames = parsing->frames;
	parsing->frames = (struct span){ 0 };
	code.lines = pending ? pending->lines : reader_part(in, 0);
	if (pending)
		pending->lines = reader_part(in, 0);
	add_load(parsing, address, time, index, code);
}

static void read_move(struct jitdump_parsing *parsing, struct reader *in, uint64_t time)
{
	reader_skip(in, 24); /* as for a load, and the old address */
	uint64_t address = reader_u64(in);
	reader_u64(in); /* the size, which cannot change */
	uint64_t index = reader_u64(in);
	const struct indexed_load *moved = table_find(&parsing->loads_by_index, &index);

	if (moved && !in->failed)
		add_load(parsing, address, time, index, parsing->dump->codes.items[moved->place]);
}

/* The record holds an .eh_frame and then an .eh_frame_hdr, which is of no use for one function. */
static struct span read_frames(struct reader *in)
{
	uint64_t size = reader_u64(in), index_size = reader_u64(in);

	reader_u64(in); /* how much of it the process had mapped */
	return reader_span(in, size - MIN(index_size, size));
}

/* False if the file ends inside a record. */
static bool read_records(struct jitdump *dump, struct reader *in)
{
	struct jitdump_parsing parsing = {
		dump, TABLE_OF(struct pending_lines, address), TABLE_OF(struct indexed_load, index), { 0 }
	};

	while (reader_left(in)) {
		uint32_t type = reader_u32(in);
		uint64_t size = reader_u32(in), time = reader_u64(in);
		struct reader record = reader_part(in, size - RECORD_HEADER_SIZE);

		if (type == RECORD_LOAD) {
			read_load(&parsing, &record, time);
		} else if (type == RECORD_MOVE) {
			read_move(&parsing, &record, time);
		} else if (type == RECORD_UNWINDING) {
			parsing.frames = read_frames(&record);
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
}

/* Threads log their loads a little out of order. */
static void order_loads(struct jitdump *dump)
{
	size_t count = dump->loads.count;
	struct ordered *order = dump->by_generation = xcalloc(count + 1, sizeof *order);

	for (size_t i = 0; i < count; i++)
		order[i] = (struct ordered){ dump->loads.items[i].time, i };
	sort_ordered(order, count);
	dump->by_time = items_in_order(dump->loads.items, sizeof *dump->by_time, order, count);
	for (size_t i = 0; i < count; i++)
		order[i] = (struct ordered){ dump->loads.items[i].generation, i };
	sort_ordered(order, count);
}

static void parse(struct jitdump *dump, struct warnings *warnings)
{
	dump->big_endian = dump->source.file.bytes.size && dump->source.file.bytes.data[0] == MAGIC >> 24;
	struct reader in = reader_of(dump->source.file.bytes, dump->big_endian);
	uint32_t magic = reader_u32(&in);

	reader_u32(&in); /* the version: all have had the same records */
	uint32_t header_size = reader_u32(&in);
	dump->machine = reader_u32(&in);
	dump->is_from_v8 = reader_u32(&in) == V8_SIGNATURE;
	reader_skip(&in, 12); /* the process and the time */
	dump->in_cycles = reader_u64(&in) & TIMES_IN_CYCLES;
	if (magic != MAGIC || header_size < reader_offset(&in) || !reader_seek(&in, header_size) || in.failed)
		warnings_add(warnings, "%s is not a jitdump file, so code made at run time is unknown",
			     dump->source.path);
	else if (!read_records(dump, &in))
		warnings_add(warnings,
			     "%s is cut short after %zu functions, and later ones are unknown; let the "
			     "program exit by itself",
			     dump->source.path, dump->loads.count);
	assign_generations(dump);
	order_loads(dump);
}

static struct jitdump *open_dump(struct binary_finder *finder, const struct binary_request *request)
{
	struct jitdump *dump = xcalloc(1, sizeof *dump);

	dump->source = jit_file_open(finder, request);
	if (dump->source.path)
		parse(dump, finder->warnings);
	else if (dump->source.rejection)
		warnings_add(finder->warnings,
			     "%s, so code made at run time is unknown; name the folder of the right one with "
			     "--search-path",
			     dump->source.rejection);
	else
		warnings_add(finder->warnings,
			     "%s was not found, so code made at run time is unknown; name its folder with "
			     "--search-path",
			     request->path);
	return dump;
}

/* Processes in different containers may have one path for their dumps. */
struct known_dump {
	struct dump_key {
		const char *path;
		const struct recording_origin *origin;
		uint64_t pid, started_at;
	} key;
	struct jitdump *dump;
};

static struct jitdump *dump_for(struct binary_finder *finder, const struct binary_request *request)
{
	struct dump_key key = { request->path, request->origin, request->process.pid,
				request->process.started_at };

	pthread_mutex_lock(&finder->dumps_lock);
	if (!finder->dumps.count)
		finder->dumps = TABLE_OF(struct known_dump, key);
	struct known_dump *known = table_insert(&finder->dumps, &key, NULL);
	struct jitdump *dump = known->dump = known->dump ? known->dump : open_dump(finder, request);
	pthread_mutex_unlock(&finder->dumps_lock);
	return dump;
}

void jitdumps_deinit(struct table *dumps)
{
	table_for_each (struct known_dump, known, dumps) {
		struct jitdump *dump = known->dump;

		symbol_table_deinit(&dump->unambiguous);
		vec_deinit(&dump->loads);
		vec_deinit(&dump->codes);
		jit_file_close(&dump->source);
		free(dump->by_generation);
		free(dump->by_time);
		free(dump);
	}
	table_deinit(dumps);
}

struct jit_loads jitdump_loads(struct binary_finder *finder, const struct binary_request *request)
{
	const struct jitdump *dump = dump_for(finder, request);

	return (struct jit_loads){ dump->by_time, dump->loads.count, dump->in_cycles };
}

struct jit_frames jitdump_frames_at(const struct binary *binary, uint64_t address)
{
	const struct logged_frames *found = vec_last_up_to(&binary->jit_frames, address);

	return found && address < found->code.end ? found->frames : (struct jit_frames){ 0 };
}

/* The format has a function's frames follow its code, at the next multiple of eight bytes from its start. */
static void add_frames(struct binary *binary, const struct jit_code *code, struct range addresses)
{
	struct jit_frames frames = { code->frames, addresses.start + align_up(code->bytes.size, 8) };

	if (frames.bytes.size)
		vec_push(&binary->jit_frames, (struct logged_frames){ addresses, frames });
}

void load_jit(struct binary *binary)
{
	const struct jitdump *dump = dump_for(binary->finder, &binary->request);
	elf_abi_lookup *abi_of = binary->finder->search->abi_of;
	const struct elf_abi *abi = abi_of ? abi_of(dump->machine) : NULL;
	const struct ordered *order = dump->by_generation;
	size_t first = count_below(order, dump->loads.count, sizeof *order, binary->request.generation);
	size_t end = count_up_to(order, dump->loads.count, sizeof *order, binary->request.generation);

	/* The ends of functions go first, so that the sort leaves them before a start at the same address. */
	for (size_t i = first; i < end; i++)
		if (reader_left(&dump->codes.items[order[i].index].lines))
			vec_push(&binary->lines,
				 (struct code_line){
					 .address = dump->loads.items[order[i].index].addresses.end });
	for (size_t i = first; i < end; i++) {
		const struct jit_load *load = &dump->loads.items[order[i].index];
		const struct jit_code *code = &dump->codes.items[order[i].index];

		add_generated_function(binary, code->name, load->addresses, code->bytes);
		add_jit_lines(binary, code, load->addresses.start, dump->is_from_v8);
		add_frames(binary, code, load->addresses);
	}
	vec_sort_by_key(&binary->jit_frames);
	finish_generated_code(binary);
	if (abi)
		binary->format = (struct binary_format){ dump->machine, abi->is_64_bit, dump->big_endian,
							 .is_position_independent = true };
	binary->path = dump->source.path;
	binary->is_verified = true;
}

static void find_unambiguous_code(struct jitdump *dump)
{
	__typeof__(dump->unambiguous.symbols) *symbols = &dump->unambiguous.symbols;
	uint64_t reach = 0;
	size_t kept = 0;

	for (size_t i = 0; i < dump->loads.count; i++)
		vec_push(symbols, (struct symbol){ dump->loads.items[i].addresses.start,
						   dump->loads.items[i].addresses.end,
						   .raw_name = dump->codes.items[i].name });
	vec_sort_by_key(symbols);
	vec_for_each (symbol, symbols) {
		bool is_alone = symbol->start >= reach &&
				(symbol == vec_last(symbols) || symbol[1].start >= symbol->end);

		reach = MAX(reach, symbol->end);
		if (is_alone)
			symbols->items[kept++] = *symbol;
	}
	symbols->count = kept;
	symbol_table_settle(&dump->unambiguous, NULL, 0);
}

const char *jit_outside_name(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	struct jitdump *dump = dump_for(binary->finder, &binary->request);

	if (once_begin(&dump->named)) {
		find_unambiguous_code(dump);
		once_end(&dump->named);
	}
	const struct symbol *symbol = symbol_table_at(&dump->unambiguous, address);
	if (!symbol)
		return NULL;
	*offset = address - symbol->start;
	return symbol->raw_name;
}
