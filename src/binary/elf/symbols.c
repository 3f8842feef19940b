#include "base/sort.h"
#include "base/text.h"
#include "binary/kernel/kernel.h"
#include "binary/symbols/go_table.h"

struct symbol_reading {
	struct binary *binary;
	struct symbol_table *table;
	bool wants_code;
	bool has_local_functions;
};

static struct symbol symbol_of(const struct elf_symbol *found, uint32_t file)
{
	unsigned binding = GELF_ST_BIND(found->entry.st_info), type = GELF_ST_TYPE(found->entry.st_info);

	return (struct symbol){
		.start = found->address,
		.end = found->address + found->entry.st_size,
		.raw_name = found->name,
		.is_local = binding == STB_LOCAL,
		.is_weak = binding == STB_WEAK,
		.is_untyped = type == STT_NOTYPE,
		.is_ifunc = type == STT_GNU_IFUNC,
		.file = binding == STB_LOCAL ? file : 0,
	};
}

static void add_mark(struct binary *binary, uint64_t address, enum code_kind kind)
{
	vec_push(&binary->marks, (struct code_mark){ address, kind });
}

/* Under some ABIs a function's symbol names a descriptor, whose first word is the address of the code. */
static bool follow_descriptor(const struct binary *binary, struct elf_symbol *found)
{
	if (!text_equal(found->section->name, ".opd") || !binary->code)
		return false;
	found->address = word_in_file(binary, found->address);
	return found->address;
}

static bool is_in_code(const struct binary *binary, struct elf_symbol *found)
{
	if (found->section->header.sh_flags & SHF_EXECINSTR)
		return range_contains(elf_section_addresses(found->section), found->address);
	return GELF_ST_TYPE(found->entry.st_info) == STT_FUNC && follow_descriptor(binary, found);
}

static void add_code(struct symbol_reading *reading, const struct elf_abi *abi, struct elf_symbol *found,
		     uint32_t file)
{
	unsigned type = GELF_ST_TYPE(found->entry.st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;

	if (!is_in_code(reading->binary, found))
		return;
	if (abi->has_mapping_symbols && found->name[0] == '$') {
		char kind = found->name[1];

		add_mark(reading->binary, found->address,
			 kind == 'd' ? CODE_DATA : (kind == 't' ? CODE_COMPACT : CODE_PLAIN));
		return;
	}
	if (abi->odd_means_compact && is_function) {
		add_mark(reading->binary, found->address & ~BIT(0),
			 found->address & 1 ? CODE_COMPACT : CODE_PLAIN);
		found->address &= ~BIT(0);
	}
	/* Hidden labels are the marks that compiler plug-ins leave, and name nothing. */
	if (type == STT_NOTYPE && !found->entry.st_size &&
	    GELF_ST_VISIBILITY(found->entry.st_other) == STV_HIDDEN)
		return;

	struct symbol symbol = symbol_of(found, file);
	symbol.is_function = type != STT_OBJECT;
	symbol.entry_offset = abi->entry_offset ? abi->entry_offset(found->entry.st_other) : 0;
	reading->has_local_functions |= is_function && symbol.is_local && found->entry.st_size;
	vec_push(&reading->table->symbols, symbol);
}

static void add_data(struct symbol_reading *reading, const struct elf_symbol *found, uint32_t file)
{
	if (found->entry.st_size && GELF_ST_TYPE(found->entry.st_info) != STT_FUNC &&
	    !(found->section->header.sh_flags & SHF_EXECINSTR))
		vec_push(&reading->table->symbols, symbol_of(found, file));
}

static void add_import(struct symbol_reading *reading, struct elf_symbol *found)
{
	found->entry.st_size = IMPORT_SIZE;
	vec_push(&reading->table->symbols, symbol_of(found, 0));
}

static void add_thread_object(struct symbol_reading *reading, const struct elf_symbol *found)
{
	const GElf_Sym *entry = &found->entry;

	if (!reading->wants_code && entry->st_size && found->section)
		vec_push(&reading->binary->thread_objects,
			 (struct symbol){ .start = entry->st_value,
					  .end = entry->st_value + entry->st_size,
					  .raw_name = found->name,
					  .is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL });
}

static bool names_memory(const struct elf_symbol *found)
{
	unsigned type = GELF_ST_TYPE(found->entry.st_info);

	return found->entry.st_name && found->section && (found->section->header.sh_flags & SHF_ALLOC) &&
	       type != STT_SECTION && type != STT_TLS &&
	       !(type == STT_NOTYPE && text_starts_with(found->name, ".L"));
}

static void read_table(struct symbol_reading *reading, const struct elf_file *file, uint32_t table_type)
{
	const struct elf_section *entries = elf_file_section_of_type(file, table_type);
	struct elf_symbol found;
	uint32_t source = 0;

	for (size_t i = 1; elf_file_symbol(file, entries, i, &found); i++) {
		if (GELF_ST_TYPE(found.entry.st_info) == STT_FILE) {
			vec_push(&reading->table->files, found.name);
			source = reading->table->files.count;
		} else if (file->header.e_type == ET_REL && found.entry.st_shndx == SHN_UNDEF) {
			add_import(reading, &found);
		} else if (GELF_ST_TYPE(found.entry.st_info) == STT_TLS) {
			add_thread_object(reading, &found);
		} else if (names_memory(&found)) {
			if (reading->wants_code)
				add_code(reading, file->abi, &found, source);
			else
				add_data(reading, &found, source);
		}
	}
}

/* Some distributions leave a compressed file of function names inside each stripped binary. */
static const struct elf_file *open_embedded_symbols(struct binary *binary)
{
	const struct elf_section *packed = elf_file_section(binary->code, ".gnu_debugdata");
	struct elf_file *file =
		packed ? elf_file_of_bytes(binary->code->path, packed->bytes, binary->finder->search->abi_of)
		       : NULL;

	if (file)
		vec_push(&binary->files, file);
	else if (packed)
		warnings_add(binary->finder->warnings,
			     "%s: its section .gnu_debugdata is damaged or unpacks to too much, so names are "
			     "missing; get a good copy of the file",
			     binary->code->path);
	return file;
}

static bool has_symbol(const struct symbol_table *table, const char *name)
{
	vec_for_each (symbol, &table->symbols)
		if (text_equal(symbol->raw_name, name))
			return true;
	return false;
}

/* Go's own table outlives `strip`. */
static void add_go_functions(struct binary *binary)
{
	struct go_table table;
	struct go_function function;

	if (!go_table_open(&table, binary))
		return;
	for (size_t i = 0; i < table.function_count; i++)
		if (go_table_function(&table, i, &function))
			vec_push(&binary->own_symbols.symbols,
				 (struct symbol){ .start = function.start,
						  .end = go_function_end(&table, &function),
						  .raw_name = function.name,
						  .is_function = true });
}

/* Which tool may have merged equal functions. GNU ld does not, and alone of the linkers leaves no mark. */
static enum folding folding_of(const struct binary *binary)
{
	const struct elf_file *file = binary->dwarf_file;
	const struct elf_section *comment = elf_file_section(file, ".comment");
	struct span marks = comment ? comment->bytes : (struct span){ (const uint8_t *)"", 0 };

	/* With no debug data, no line or type of another function can be shown beside a name. */
	if (!file || binary->request.kind != BINARY_FILE)
		return FOLDING_NONE;
	return elf_file_section(file, ".note.gnu.gold-version") ||
			       memmem(marks.data, marks.size, "LLD ", strlen("LLD ")) ||
			       memmem(marks.data, marks.size, "mold ", strlen("mold "))
		       ? FOLDING_BY_LINKER
		       : FOLDING_BY_COMPILER;
}

/* Where local symbols were stripped, what follows a routine without a size need not be part of it. */
static void shorten_to_routine(void *context, struct symbol *symbol)
{
	struct binary *binary = context;
	uint64_t room = symbol->end - symbol->start;

	if (!symbol->is_function || symbol->raw_name[0] == '.')
		return;
	if (symbol->unwound_size)
		symbol->end = symbol->start + MIN(room, symbol->unwound_size);
	else if (binary->code->abi->routine_size)
		symbol->end = symbol->start + binary->code->abi->routine_size(binary, symbol->start, room);
}

void read_code_symbols(struct binary *binary)
{
	struct symbol_table *table = &binary->own_symbols;
	struct symbol_reading reading = { .binary = binary, .table = table, .wants_code = true };

	read_table(&reading, binary->symbol_file ? binary->symbol_file : open_embedded_symbols(binary),
		   SHT_SYMTAB);
	table->has_go = elf_file_has_go(main_file(binary));
	bool lacks_go_symbols = table->has_go && !has_symbol(table, "runtime.main");
	read_table(&reading, binary->code, SHT_DYNSYM);
	table->folding = table->has_go ? FOLDING_NONE : folding_of(binary);
	if (binary->code && binary->code->header.e_type != ET_REL) {
		add_plt_symbols(binary);
		read_unwind_entries(binary);
		if (lacks_go_symbols)
			add_go_functions(binary);
		if (!reading.has_local_functions && elf_file_section_of_type(binary->code, SHT_DYNSYM)) {
			table->shorten = shorten_to_routine;
			table->shorten_context = binary;
		}
	}
	vec_sort_by_key(&binary->marks);
	symbol_table_settle(table, binary->sections.items, binary->sections.count);
	binary->symbols = table;
}

void read_data_symbols(struct binary *binary)
{
	struct symbol_reading reading = { .binary = binary, .table = &binary->objects };

	read_table(&reading, binary->symbol_file, SHT_SYMTAB);
	read_table(&reading, binary->code, SHT_DYNSYM);
	symbol_table_settle(&binary->objects, binary->sections.items, binary->sections.count);
	vec_sort_by_key(&binary->thread_objects);
}

void binary_visit_locals(const struct binary *binary, local_symbol_visitor *visit, void *context)
{
	const struct elf_section *entries = elf_file_section_of_type(binary->symbol_file, SHT_SYMTAB);
	struct elf_symbol found;

	for (size_t i = 1; elf_file_symbol(binary->symbol_file, entries, i, &found); i++)
		if (GELF_ST_BIND(found.entry.st_info) == STB_LOCAL && names_memory(&found))
			visit(context, found.name, found.address);
}

static uint64_t find_value(const struct elf_file *file, uint32_t table_type, const char *name)
{
	const struct elf_section *entries = elf_file_section_of_type(file, table_type);
	struct elf_symbol found;

	for (size_t i = 1; elf_file_symbol(file, entries, i, &found); i++)
		if (found.entry.st_shndx != SHN_UNDEF && *found.name == *name && text_equal(found.name, name))
			return found.address;
	return 0;
}

static uint64_t look_up_value(const struct binary *binary, const char *name)
{
	uint64_t value = find_value(binary->symbol_file, SHT_SYMTAB, name);

	if (!value && binary->kernel && !binary->symbol_file) {
		value = kernel_view_address(binary->kernel, name);
		return value ? value - binary->kernel_bias : 0;
	}
	return value ? value : find_value(binary->code, SHT_DYNSYM, name);
}

uint64_t binary_symbol_value(struct binary *binary, const char *raw_name)
{
	size_t at = 0;

	pthread_mutex_lock(&binary->values_lock);
	while (at < binary->values.count && !text_equal(binary->values.items[at].name, raw_name))
		at++;
	if (at == binary->values.count) {
		vec_push(&binary->values,
			 (struct symbol_value){ xstrdup(raw_name), look_up_value(binary, raw_name) });
	}
	uint64_t value = binary->values.items[at].value;
	pthread_mutex_unlock(&binary->values_lock);
	return value;
}
