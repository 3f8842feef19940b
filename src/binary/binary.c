#include "base/sort.h"
#include "binary/kernel/btf_file.h"
#include "binary/kernel/kernel.h"
#include "binary/search/search.h"

/* As in perf, --symfs moves the cache too. */
char *binary_cache_folder(const struct binary_search *search)
{
	const char *home = search->symfs ? search->symfs : getenv("HOME");

	if (search->buildid_dir)
		return xstrdup(search->buildid_dir);
	return home ? xasprintf("%s/.debug", home) : NULL;
}

struct binary_finder *binary_finder_create(const struct binary_search *search, struct warnings *warnings)
{
	struct binary_finder *finder = xcalloc(1, sizeof *finder);

	finder->search = search;
	finder->warnings = warnings;
	finder->cache_folder = binary_cache_folder(search);
	return finder;
}

void binary_finder_destroy(struct binary_finder *finder)
{
	if (!finder)
		return;
	binary_close(finder->btf_kernel);
	vec_deinit(&finder->folder_files);
	arena_deinit(&finder->folder_paths);
	debuginfod_destroy(finder->debuginfod);
	kernel_view_destroy(finder->kernel);
	jitdumps_deinit(&finder->dumps);
	free(finder->cache_folder);
	free(finder);
}

struct binary *binary_open(struct binary_finder *finder, const struct binary_request *request)
{
	static void (*const loaders[])(struct binary *) = {
		[BINARY_FILE] = load_program,
		[BINARY_VDSO] = load_vdso,
		[BINARY_KERNEL] = load_kernel,
		[BINARY_KERNEL_MODULE] = load_module,
		[BINARY_ANONYMOUS] = load_perf_map,
		[BINARY_JIT] = load_jit,
		[BINARY_BPF] = load_bpf,
	};
	struct binary *binary = xcalloc(1, sizeof *binary);

	assert(request->kind < ARRAY_SIZE(loaders));
	binary->finder = finder;
	binary->request = *request;
	binary->wanted_id = request->build_id;
	loaders[request->kind](binary);
	if (!binary->symbols)
		binary->symbols = &binary->own_symbols;
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	symbol_table_deinit(&binary->own_symbols);
	symbol_table_deinit(&binary->objects);
	vec_deinit(&binary->thread_objects);
	vec_for_each (file, &binary->files)
		if (*file != binary->code)
			elf_file_close(*file);
	elf_file_close(binary->code);
	vec_deinit(&binary->files);
	vec_deinit(&binary->placements);
	vec_deinit(&binary->regions);
	vec_deinit(&binary->sections);
	vec_deinit(&binary->marks);
	vec_deinit(&binary->exception_tables);
	vec_deinit(&binary->jit_frames);
	vec_deinit(&binary->lines);
	names_deinit(&binary->file_names);
	vec_deinit(&binary->slots);
	vec_for_each (known, &binary->values)
		free(known->name);
	vec_deinit(&binary->values);
	buffer_deinit(&binary->rejections);
	buffer_deinit(&binary->patched_bytes);
	btf_file_destroy(binary->btf);
	arena_deinit(&binary->memory);
	free(binary->map_path);
	free(binary->problem);
	free(binary);
}

void add_generated_function(struct binary *binary, const char *name, struct range addresses, struct span code)
{
	vec_push(&binary->own_symbols.symbols, (struct symbol){ .start = addresses.start,
								.end = addresses.end,
								.raw_name = name,
								.is_function = true });
	if (!code.size)
		return;
	vec_push(&binary->regions, (struct region){ addresses.start, code });
	vec_push(&binary->sections, (struct binary_section){ ".text", addresses, .is_code = true });
}

void finish_generated_code(struct binary *binary)
{
	vec_sort_by_key(&binary->regions);
	vec_sort_by_key(&binary->lines);
	sort_sections(binary);
	symbol_table_settle(&binary->own_symbols, NULL, 0);
}

const char *binary_problem(const struct binary *binary)
{
	return binary->problem;
}

const struct binary_request *binary_request_of(const struct binary *binary)
{
	return &binary->request;
}

const struct binary_search *binary_search_of(const struct binary *binary)
{
	return binary->finder->search;
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

const char *binary_map_path(const struct binary *binary)
{
	return binary->map_path;
}

void binary_list_inputs(const struct binary *binary, struct input_files *inputs)
{
	vec_for_each (file, &binary->files)
		input_files_add(inputs, (*file)->path, INPUT_READ);
	input_files_add(inputs, binary->path, INPUT_READ);
	input_files_add(inputs, binary->map_path, INPUT_READ);
	if (binary->kernel)
		input_files_add(inputs, binary->kernel->path, INPUT_READ);
	if (binary->kernel && binary->patched_bytes.size)
		input_files_add(inputs, binary->kernel->core_path, INPUT_READ);
}

const char *binary_rewritten_path(const struct binary *binary)
{
	struct stat now;

	vec_for_each (file, &binary->files) {
		const struct mapped_file *then = &(*file)->mapping;

		if (then->inode && stat((*file)->path, &now) == 0 && now.st_ino == then->inode &&
		    (now.st_mtim.tv_sec != then->modified.tv_sec ||
		     now.st_mtim.tv_nsec != then->modified.tv_nsec))
			return (*file)->path;
	}
	return NULL;
}

enum binary_trust binary_trust(const struct binary *binary)
{
	if (binary->is_verified || !main_file(binary))
		return TRUST_VERIFIED;
	return binary->needs_proof ? TRUST_NEEDS_PROOF : TRUST_PRESUMED;
}

struct binary *binary_reject(struct binary *binary, const char *why)
{
	struct binary *empty = xcalloc(1, sizeof *empty);

	assert(main_file(binary));
	empty->finder = binary->finder;
	empty->request = binary->request;
	empty->request.path = arena_strdup(&empty->memory, binary->request.path);
	empty->format.is_kernel = binary->format.is_kernel;
	empty->symbols = &empty->own_symbols;
	empty->problem = xasprintf("%s %s, so its samples have no names; %s", main_file(binary)->path, why,
				   binary->request.is_presumed_copy ? "have the program write a perf map"
				   : binary->format.is_kernel
					   ? "give the recorded kernel with -k, and record as root or with "
					     "kernel.kptr_restrict=0"
					   : NO_BUILD_ID_REMEDY);
	binary_close(binary);
	return empty;
}

struct build_id binary_build_id(const struct binary *binary)
{
	return main_file(binary) ? main_file(binary)->build_id : (struct build_id){ 0 };
}

struct binary_format binary_format(const struct binary *binary)
{
	return binary->format;
}

const struct elf_file *binary_code_file(const struct binary *binary)
{
	return binary->code;
}

const struct code_line *binary_code_lines(const struct binary *binary, size_t *count)
{
	*count = binary->lines.count;
	return binary->lines.items;
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
	const struct placement *placement = vec_last_up_to(&binary->placements, offset);

	if (!binary->placements.count)
		return offset;
	if (!placement)
		placement = binary->placements.items;
	return offset - placement->offset + placement->address;
}

const struct symbol *binary_symbols(const struct binary *binary, size_t *count)
{
	*count = binary->symbols->symbols.count;
	return binary->symbols->symbols.items;
}

const struct symbol *binary_symbol_at(const struct binary *binary, uint64_t address)
{
	return symbol_table_at(binary->symbols, address);
}

const struct symbol *binary_object_at(struct binary *binary, uint64_t address)
{
	if (once_begin(&binary->objects_read)) {
		if (binary->kernel && !binary->symbol_file)
			add_listed_symbols(binary, &binary->kernel->data, &binary->objects);
		read_data_symbols(binary);
		once_end(&binary->objects_read);
	}
	return symbol_table_at(&binary->objects, address);
}

const struct symbol *binary_thread_object_at(struct binary *binary, uint64_t offset)
{
	binary_object_at(binary, 0); /* reads both tables */

	const struct symbol *object = vec_last_up_to(&binary->thread_objects, offset);

	return object && offset < object->end ? object : NULL;
}

const char *binary_outside_name(struct binary *binary, uint64_t address, uint64_t *offset)
{
	if (binary->request.kind == BINARY_JIT)
		return jit_outside_name(binary, address, offset);
	if (binary->request.kind == BINARY_BPF)
		return bpf_outside_name(binary, address, offset);
	return binary->patched.end ? kernel_view_name(binary->kernel, address + binary->kernel_bias, offset)
				   : NULL;
}

/* The table that a symbol lies in: that of code, or that of data. */
static struct symbol_table *table_of(const struct binary *binary, const struct symbol *symbol)
{
	size_t place = (uintptr_t)symbol - (uintptr_t)binary->symbols->symbols.items;

	return place / sizeof *symbol < binary->symbols->symbols.count
		       ? binary->symbols
		       : (struct symbol_table *)&binary->objects;
}

static const char *name_of(struct binary *binary, const struct symbol *symbol, enum name_length length)
{
	const struct binary_search *search = binary->finder->search;

	return symbol_table_name(table_of(binary, symbol), symbol,
				 binary->format.is_kernel ? search->demangles_kernel : !search->keep_mangled,
				 length);
}

const char *binary_symbol_name(struct binary *binary, const struct symbol *symbol)
{
	return name_of(binary, symbol, NAME_PLAIN);
}

const char *binary_symbol_signature(struct binary *binary, const struct symbol *symbol)
{
	return name_of(binary, symbol, NAME_SIGNATURE);
}

const char *binary_symbol_title(struct binary *binary, const struct symbol *symbol)
{
	return name_of(binary, symbol, NAME_TITLE);
}

const struct symbol *binary_symbol_aliases(const struct binary *binary, const struct symbol *symbol,
					   size_t *count)
{
	return symbol_table_aliases(table_of(binary, symbol), symbol, count);
}

bool binary_symbol_is_folded(const struct binary *binary, const struct symbol *symbol)
{
	return symbol_table_is_folded(table_of(binary, symbol), symbol);
}

bool binary_has_section(struct binary *binary, const char *name)
{
	return elf_file_section(binary->code, name) || elf_file_section(binary_dwarf_file(binary), name);
}

bool binary_has_go(const struct binary *binary)
{
	return binary->symbols->has_go;
}

const char *binary_symbol_file(const struct binary *binary, const struct symbol *symbol)
{
	const char *file = symbol->file ? table_of(binary, symbol)->files.items[symbol->file - 1] : "";

	return *file ? file : NULL;
}

size_t binary_function_parts(struct binary *binary, const struct symbol *symbol, const struct symbol **parts,
			     size_t room)
{
	return symbol_table_parts(binary->symbols, symbol, parts, room);
}

struct span binary_bytes(const struct binary *binary, uint64_t address)
{
	const struct region *region = vec_last_up_to(&binary->regions, address);
	/* Reading kcore on first use changes nothing that a caller can see. */
	struct span bytes = patched_bytes((struct binary *)binary, address);

	return region && !bytes.size ? span_from(region->bytes, address - region->start) : bytes;
}

bool binary_is_entry_point(const struct binary *binary, uint64_t address)
{
	return binary->code && address && binary->code->header.e_entry == address;
}

enum code_kind binary_code_kind(const struct binary *binary, uint64_t address)
{
	const struct code_mark *mark = vec_last_up_to(&binary->marks, address);

	return mark ? mark->kind : CODE_PLAIN;
}

const struct binary_section *binary_sections(const struct binary *binary, size_t *count)
{
	*count = binary->sections.count;
	return binary->sections.items;
}

const struct binary_section *binary_section_at(const struct binary *binary, uint64_t address)
{
	const struct binary_section *sections = binary->sections.items;

	if (!sections)
		return NULL;
	size_t below = count_up_to(&sections->addresses, binary->sections.count, sizeof *sections, address);
	return below && range_contains(sections[below - 1].addresses, address) ? &sections[below - 1] : NULL;
}

bool binary_thread_block(const struct binary *binary, struct thread_block *block)
{
	const GElf_Phdr *segment = main_file(binary) ? elf_file_segment(main_file(binary), PT_TLS) : NULL;

	if (segment)
		*block =
			(struct thread_block){ segment->p_vaddr, segment->p_memsz, MAX(segment->p_align, 1) };
	return segment;
}
