/* Names for the stubs through which a binary calls other binaries, from the slots that they jump through. */
#include <inttypes.h>

#include "base/text.h"
#include "binary/internal.h"

enum { SHORT_ENTRY = 8, USUAL_ENTRY = 16 };

struct naming {
	struct binary *binary;
	struct table resolvers; /* of `struct symbol`: the functions that pick an implementation */
	struct slots slots;
	uint64_t got;
};

static const char *target_name(const struct naming *naming, const struct slot *slot)
{
	if (!slot->is_indirect)
		return slot->contents.symbol;
	const struct symbol *resolver = table_find(&naming->resolvers, &slot->contents.address);
	return resolver && resolver->raw_name
		       ? resolver->raw_name
		       : arena_printf(&naming->binary->memory, "func_0x%" PRIx64, slot->contents.address);
}

static void add_entry(const struct naming *naming, const struct slot *slot, uint64_t address, uint64_t size)
{
	const char *name = slot ? target_name(naming, slot) : NULL;

	if (name)
		vec_push(&naming->binary->own_symbols.symbols, (struct symbol){ .start = address,
										.end = address + size,
										.raw_name = name,
										.is_function = true,
										.is_plt = true });
}

static const struct slot *slot_of_entry(const struct naming *naming, const struct elf_section *section,
					uint64_t offset, uint64_t size)
{
	struct span entry;

	if (!span_slice(section->bytes, offset, size, &entry))
		return NULL;
	return slots_find(&naming->slots, naming->binary->code->abi->plt_slot(
						  entry, section->header.sh_addr + offset, naming->got));
}

/* Not every linker states the size of an entry. They are short if each of the first two halves is one. */
static void name_by_jumps(const struct naming *naming, const struct elf_section *section)
{
	bool are_short = slot_of_entry(naming, section, 0, SHORT_ENTRY) &&
			 (section->bytes.size == SHORT_ENTRY ||
			  slot_of_entry(naming, section, SHORT_ENTRY, SHORT_ENTRY));
	uint64_t size = are_short ? SHORT_ENTRY : USUAL_ENTRY;

	for (uint64_t offset = 0; offset < section->bytes.size; offset += size)
		add_entry(naming, slot_of_entry(naming, section, offset, size),
			  section->header.sh_addr + offset, size);
}

/* Whether a slot is one of those that the PLT's own relocations fill. */
static bool has_entry(const struct slot *slot, struct range jump_slots)
{
	return slot->is_jump || (slot->is_indirect && range_contains(jump_slots, slot->address));
}

static struct range jump_slot_addresses(const struct elf_file *file)
{
	const struct elf_section *table = elf_file_section(file, ".rela.plt");
	struct range range = { UINT64_MAX, 0 };
	GElf_Rela entry;

	if (!table)
		table = elf_file_section(file, ".rel.plt");
	for (size_t i = 0; table && elf_section_relocation(table, i, &entry); i++)
		range = (struct range){ MIN(range.start, entry.r_offset),
					MAX(range.end, entry.r_offset + 1) };
	return range;
}

/* Entries of one size fill the section between its header and the stub for thread-local descriptors. */
static void name_by_order(const struct naming *naming, const struct elf_section *section)
{
	const struct elf_file *file = naming->binary->code;
	struct range entries = elf_section_addresses(section), jump_slots = jump_slot_addresses(file);
	uint64_t trailer = elf_file_dynamic(file, DT_TLSDESC_PLT), count = 0;

	vec_for_each (slot, &naming->slots)
		count += has_entry(slot, jump_slots);
	if (range_contains(entries, trailer))
		entries.end = trailer;
	if (elf_file_section_of_type(file, SHT_DYNAMIC))
		entries.start += file->abi->plt_header;
	if (!count || entries.end <= entries.start || (entries.end - entries.start) % (4 * count))
		return;
	uint64_t size = (entries.end - entries.start) / count;
	vec_for_each (slot, &naming->slots) {
		if (has_entry(slot, jump_slots)) {
			add_entry(naming, slot, entries.start, size);
			entries.start += size;
		}
	}
}

static void name_resolvers(struct naming *naming)
{
	vec_for_each (slot, &naming->slots)
		if (slot->is_indirect)
			table_insert(&naming->resolvers, &slot->contents.address, NULL);
	if (!naming->resolvers.count)
		return;
	vec_for_each (symbol, &naming->binary->own_symbols.symbols) {
		struct symbol *best = table_find(&naming->resolvers, &symbol->start);

		if (best && (!best->raw_name || symbol_is_preferred(symbol, best)))
			*best = *symbol;
	}
}

static bool is_plt(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) &&
	       (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"));
}

static size_t count_entries(const struct naming *naming)
{
	size_t count = 0;

	vec_for_each (section, &naming->binary->code->sections)
		for (uint64_t offset = 0; is_plt(section) && offset < section->bytes.size;
		     offset += USUAL_ENTRY)
			count += slot_of_entry(naming, section, offset, USUAL_ENTRY) != NULL;
	return count;
}

/* Where entries count from a register, linkers differ on what it points to. The table that fits is taken. */
static void choose_got(struct naming *naming)
{
	const struct elf_file *file = naming->binary->code;
	const struct elf_section *for_calls = elf_file_section(file, ".got.plt"),
				 *whole = elf_file_section(file, ".got");
	struct naming other = *naming;

	naming->got = for_calls ? for_calls->header.sh_addr : elf_file_dynamic(file, DT_PLTGOT);
	other.got = whole ? whole->header.sh_addr : 0;
	if (file->abi->plt_slot && count_entries(&other) > count_entries(naming))
		naming->got = other.got;
}

void add_plt_symbols(struct binary *binary)
{
	const struct elf_file *file = binary->code;
	struct naming naming = { .binary = binary, .resolvers = TABLE_OF(struct symbol, start) };

	read_slots(binary, true, &naming.slots);
	name_resolvers(&naming);
	choose_got(&naming);
	vec_for_each (section, &file->sections) {
		if (!is_plt(section))
			continue;
		/* What no entry covers, such as the header, goes by the section's name. */
		vec_push(&binary->own_symbols.symbols, (struct symbol){ .start = section->header.sh_addr,
									.end = section->header.sh_addr,
									.raw_name = section->name,
									.is_function = true });
		if (file->abi->plt_slot)
			name_by_jumps(&naming, section);
		else if (file->abi->plt_header && text_equal(section->name, ".plt"))
			name_by_order(&naming, section);
	}
	vec_deinit(&naming.slots);
	table_deinit(&naming.resolvers);
}
