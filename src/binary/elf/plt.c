/* Names for the stubs through which a binary calls other binaries, from the slots that they jump through. */
#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "binary/elf/dynamic.h"
#include "binary/internal.h"

enum { LARGEST_ENTRY = 48, USUAL_ENTRY = 16 };

struct plt_entry {
	uint64_t start, jump_end;
	const struct slot *slot; /* NULL if no relocation fills it */
};

typedef VEC(struct plt_entry) entry_list;

struct plt_naming {
	struct binary *binary;
	struct table resolvers; /* of `struct symbol`: the functions that pick an implementation */
	slot_list slots;
	uint64_t got;
};

static const char *target_name(const struct plt_naming *naming, const struct slot *slot)
{
	if (!slot->is_indirect)
		return slot->contents.symbol;
	const struct symbol *resolver = table_find(&naming->resolvers, &slot->contents.address);
	if (!resolver || !resolver->raw_name)
		return arena_printf(&naming->binary->memory, "func_0x%" PRIx64, slot->contents.address);
	return arena_strndup(&naming->binary->memory, resolver->raw_name, strcspn(resolver->raw_name, "@"));
}

static bool is_plt(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) &&
	       (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"));
}

static bool may_hold_entries(const struct elf_file *file, const struct elf_section *section)
{
	return is_plt(section) || ((section->header.sh_flags & SHF_EXECINSTR) &&
				   (file->abi->has_plt_in_text || elf_file_lacks_section_headers(file)));
}

/*
 * Among other code, a jump through a slot that also serves as a pointer may be a function's tail call. It is
 * an entry if it follows one.
 */
static bool is_entry_among_code(const struct plt_entry *entry, const entry_list *before)
{
	return entry->slot && (entry->slot->is_jump || entry->slot->is_indirect ||
			       (before->count && entry->start - vec_last(before)->start <= USUAL_ENTRY));
}

static void find_entries(const struct plt_naming *naming, const struct elf_section *section,
			 entry_list *entries)
{
	const struct elf_file *file = naming->binary->code;
	uint64_t base = section->header.sh_addr, step = file->abi->plt_alignment, slot;
	bool is_table = is_plt(section);

	entries->count = 0;
	if (!file->abi->plt_entry || !naming->slots.count || !may_hold_entries(file, section))
		return;
	for (uint64_t at = is_table ? 0 : -base % step; at < section->bytes.size; at += step) {
		struct plt_site site = { { section->bytes.data + at, section->bytes.size - at },
					 base + at,
					 naming->got,
					 elf_file_is_big_endian(file) };
		size_t length = file->abi->plt_entry(site, &slot);

		if (!length)
			continue;
		struct plt_entry entry = { site.address, site.address + length,
					   vec_first_with_key(&naming->slots, slot) };
		if (is_table || is_entry_among_code(&entry, entries))
			vec_push(entries, entry);
		at += align_up(length, step) - step;
	}
}

/*
 * What follows the jump, for lazy binding or as padding, is part of the entry. Where neither another entry
 * nor the table's end comes next, it is as long as the one before.
 */
static uint64_t end_of(const struct plt_entry *entry, const entry_list *entries, uint64_t table_end)
{
	uint64_t next = entry < vec_last(entries) ? entry[1].start : table_end;
	uint64_t stride = entry > entries->items ? entry->start - entry[-1].start : UINT64_MAX;

	if (next >= entry->jump_end && next - entry->start <= (table_end ? LARGEST_ENTRY : 2 * USUAL_ENTRY))
		return next;
	return table_end && stride <= LARGEST_ENTRY ? MAX(entry->jump_end, entry->start + stride)
						    : entry->jump_end;
}

static void name_entries(const struct plt_naming *naming, const struct elf_section *section,
			 const entry_list *entries)
{
	struct range table = is_plt(section) ? elf_section_addresses(section) : (struct range){ 0 };
	uint64_t trailer = entries->count ? elf_file_dynamic(naming->binary->code, DT_TLSDESC_PLT) : 0;

	if (range_contains(table, trailer))
		table.end = trailer;
	vec_for_each (entry, entries) {
		const char *name = entry->slot ? target_name(naming, entry->slot) : NULL;

		if (name)
			vec_push(&naming->binary->own_symbols.symbols,
				 (struct symbol){ .start = entry->start,
						  .end = end_of(entry, entries, table.end),
						  .raw_name = name,
						  .is_function = true,
						  .is_plt = true });
	}
}

/*
 * The function that is called has the resolver's address, under a symbol of a type of its own. Its public
 * name may be a weak one.
 */
static bool is_better_name(const struct symbol *symbol, const struct symbol *best)
{
	if (!best->raw_name || symbol->is_ifunc != best->is_ifunc)
		return !best->raw_name || symbol->is_ifunc;
	return symbol->is_local != best->is_local ? best->is_local : symbol_is_preferred(symbol, best);
}

static void name_resolvers(struct plt_naming *naming)
{
	vec_for_each (slot, &naming->slots)
		if (slot->is_indirect)
			table_insert(&naming->resolvers, &slot->contents.address, NULL);
	if (!naming->resolvers.count)
		return;
	vec_for_each (symbol, &naming->binary->own_symbols.symbols) {
		struct symbol *best = table_find(&naming->resolvers, &symbol->start);

		if (best && is_better_name(symbol, best))
			*best = *symbol;
	}
}

static size_t count_named_entries(const struct plt_naming *naming)
{
	entry_list entries = { 0 };
	size_t count = 0;

	vec_for_each (section, &naming->binary->code->sections) {
		find_entries(naming, section, &entries);
		vec_for_each (entry, &entries)
			count += entry->slot != NULL;
	}
	vec_deinit(&entries);
	return count;
}

/* Where entries count from a register, linkers differ on what it points to. The table that fits is taken. */
static void choose_got(struct plt_naming *naming)
{
	const struct elf_file *file = naming->binary->code;
	const struct elf_section *for_calls = elf_file_section(file, ".got.plt"),
				 *whole = elf_file_section(file, ".got");
	uint64_t bias = file->abi->got_bias;
	struct plt_naming other = *naming;

	/* A table that is larger than the register reaches may be several, and the register any of them. */
	if (bias) {
		naming->got = whole && whole->bytes.size <= 2 * bias ? whole->header.sh_addr + bias : 0;
		return;
	}
	naming->got = for_calls ? for_calls->header.sh_addr : elf_file_dynamic(file, DT_PLTGOT);
	other.got = whole ? whole->header.sh_addr : 0;
	if (whole && !file->abi->is_64_bit && count_named_entries(&other) > count_named_entries(naming))
		naming->got = other.got;
}

void add_plt_symbols(struct binary *binary)
{
	struct plt_naming naming = { .binary = binary, .resolvers = TABLE_OF(struct symbol, start) };
	entry_list entries = { 0 };

	read_slots(binary, true, &naming.slots);
	name_resolvers(&naming);
	choose_got(&naming);
	vec_for_each (section, &binary->code->sections) {
		/* What no entry covers, such as the header, goes by the section's name. */
		if (is_plt(section))
			vec_push(&binary->own_symbols.symbols,
				 (struct symbol){ .start = section->header.sh_addr,
						  .end = section->header.sh_addr,
						  .raw_name = section->name,
						  .is_function = true });
		find_entries(&naming, section, &entries);
		name_entries(&naming, section, &entries);
	}
	vec_deinit(&entries);
	vec_deinit(&naming.slots);
	table_deinit(&naming.resolvers);
}
