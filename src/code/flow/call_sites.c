#include "code/flow/call_sites.h"

#include "base/reader.h"
#include "base/sort.h"
#include "base/text.h"
#include "code/flow/callees.h"

struct site_scan {
	struct image *image;
	struct call_sites *sites;
	struct range code; /* all of it */
	bool has_fixed_addresses;
	uint64_t known; /* the registers that hold the first half of an address */
	uint64_t values[REG_COUNT];
};

static const struct symbol *function_entered_at(const struct site_scan *scan, uint64_t address)
{
	const struct symbol *symbol =
		range_contains(scan->code, address) ? binary_symbol_at(scan->image->binary, address) : NULL;

	return symbol && (address == symbol->start || address == symbol->start + symbol->entry_offset)
		       ? symbol
		       : NULL;
}

static void note_address(const struct site_scan *scan, uint64_t address)
{
	const struct symbol *symbol = function_entered_at(scan, address);

	if (symbol)
		scan->sites->is_taken[symbol - scan->image->symbols] = true;
}

static bool is_in_got(const struct binary *binary, uint64_t address)
{
	const struct binary_section *section = binary_section_at(binary, address);

	return section && text_starts_with(section->name, ".got");
}

/* Code takes an address from the GOT, or computes it. A part of one is kept for the rest of the function. */
static void note_operands(struct site_scan *scan, const struct insn *insn)
{
	struct binary *binary = scan->image->binary;
	struct binary_slot slot;

	array_for_each (access, insn->accesses, insn->access_count) {
		bool has_base = register_bit(access->base) & scan->known;
		uint64_t address = access->displacement + (has_base ? scan->values[access->base] : 0);

		if ((has_base || access->flags & ACCESS_PC_RELATIVE) && is_in_got(binary, address) &&
		    binary_slot_at(binary, address, &slot))
			note_address(scan, slot.address);
	}
	array_for_each (effect, insn->effects, insn->effect_count) {
		if (effect->kind != EFFECT_SUM || effect->b != REG_NONE)
			continue;
		bool has_base = register_bit(effect->a) & scan->known;
		uint64_t address = effect->constant + (has_base ? scan->values[effect->a] : 0);

		if (!has_base &&
		    (effect->a != REG_NONE || !(effect->pc_relative || scan->has_fixed_addresses)))
			continue;
		note_address(scan, address);
		if (effect->to < REG_COUNT && effect->to != scan->image->isa->table_pointer) {
			scan->known |= BIT(effect->to);
			scan->values[effect->to] = address;
		}
	}
}

static void scan_function(struct site_scan *scan, const struct symbol *symbol, uint64_t table)
{
	struct image *image = scan->image;
	struct insn_walk walk = { image->isa, image->binary, binary_bytes(image->binary, symbol->start),
				  symbol->start, 0 };
	struct insn insn;

	walk.code.size = MIN(walk.code.size, symbol->end - symbol->start);
	scan->known = table ? BIT(image->isa->table_pointer) : 0;
	if (table)
		scan->values[image->isa->table_pointer] = table;
	while (walk.code.size) {
		insn_walk_next(&walk, &insn);
		bool may_leave =
			insn.flow == FLOW_CALL ||
			(insn.flow == FLOW_JUMP &&
			 !(insn_has_target(&insn) &&
			   range_contains((struct range){ symbol->start, symbol->end }, insn.target)));
		const struct symbol *callee = may_leave ? callee_symbol(image, &insn) : NULL;

		if (!callee)
			note_operands(scan, &insn);
		else if (!insn_has_target(&insn) || function_entered_at(scan, insn.target))
			vec_push(&scan->sites->calls,
				 (struct call_site_entry){ callee->start, insn.address });
	}
}

/* That includes the table of exported symbols. A relocation counts where it is applied. */
static void scan_data(const struct site_scan *scan, const struct binary_section *section)
{
	struct binary *binary = scan->image->binary;
	const struct isa *isa = scan->image->isa;
	uint64_t start = align_up(section->addresses.start, isa->pointer_size);
	struct reader in = reader_of(binary_bytes(binary, start), isa->big_endian);
	struct binary_slot slot;

	if (text_starts_with(section->name, ".got") || text_starts_with(section->name, ".rel"))
		return;
	for (uint64_t at = start;
	     at + isa->pointer_size <= section->addresses.end && reader_left(&in) >= isa->pointer_size;
	     at += isa->pointer_size) {
		uint64_t word = reader_uint(&in, isa->pointer_size);

		note_address(scan, !word && section->is_writable && binary_slot_at(binary, at, &slot)
					   ? slot.address
					   : word);
	}
}

static const struct call_sites *call_sites_of(struct image *image)
{
	if (!once_begin(&image->call_sites.found))
		return &image->call_sites;
	struct binary_format format = binary_format(image->binary);
	struct site_scan scan = { image,
				  &image->call_sites,
				  { image->symbols[0].start, image->symbols[image->symbol_count - 1].end },
				  .has_fixed_addresses =
					  !format.is_position_independent || format.is_kernel };
	uint64_t table = image->isa->table_address ? image->isa->table_address(image->binary) : 0;
	size_t count;
	const struct binary_section *sections = binary_sections(image->binary, &count);

	scan.sites->is_taken = xcalloc(image->symbol_count, sizeof *scan.sites->is_taken);
	array_for_each (symbol, image->symbols, image->symbol_count)
		scan_function(&scan, symbol, table);
	array_for_each (section, sections, count)
		if (!section->is_code)
			scan_data(&scan, section);
	vec_sort_by_key(&scan.sites->calls);
	once_end(&scan.sites->found);
	return scan.sites;
}

bool function_is_address_taken(struct function_key function)
{
	/* A kernel exports in a way of its own, and generated code has no sections to search. */
	if (function.image->request.kind != BINARY_FILE || binary_format(function.image->binary).is_kernel)
		return true;
	return call_sites_of(function.image)->is_taken[function.symbol - function.image->symbols];
}

const struct call_site_entry *function_call_sites(struct function_key function, size_t *count)
{
	const struct call_sites *sites = call_sites_of(function.image);
	const struct call_site_entry *calls = sites->calls.items;
	size_t first = count_below(calls, sites->calls.count, sizeof *calls, function.symbol->start);

	*count = count_up_to(calls, sites->calls.count, sizeof *calls, function.symbol->start) - first;
	return *count ? calls + first : NULL;
}
