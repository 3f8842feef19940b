#include "view/listing/steps.h"

#include "binary/symbols/demangle.h"
#include "code/symbol_names.h"

enum {
	PAGE_SIZE_OF_ADDRESSES = 4096, /* machines with short instructions load an address's page first */
	SMALLEST_ADDRESS = 1 << 16, /* a smaller constant is a number */
};

/* The addresses that registers were given earlier in the block. */
struct known {
	uint64_t registers;
	uint64_t values[REG_COUNT];
};

static const char *readable(const char *raw_name, const char *suffix, struct arena *arena)
{
	char *demangled = demangle(raw_name, false);
	const char *name = arena_printf(arena, "%s%s", demangled ? demangled : raw_name, suffix);

	free(demangled);
	return name;
}

static struct reference reference_to(const struct listing *listing, uint64_t address, struct arena *arena)
{
	struct image *image = listing->function.image;
	const struct symbol *function = binary_symbol_at(image->binary, address);
	const struct symbol *symbol = function ? function : binary_object_at(image->binary, address);
	bool keeps_mangled = listing->lister->code->search->keep_mangled;
	struct reference reference = { .address = address, .function = function };
	struct binary_slot slot;
	const struct binary_section *section;
	const char *raw_name;

	if (symbol) {
		reference.name = symbol_shown_name(image, symbol);
		reference.offset = address - symbol->start;
	} else if (binary_slot_at(image->binary, address, &slot) && slot.symbol) {
		reference.name = keeps_mangled ? arena_printf(arena, "%s@got", slot.symbol)
					       : readable(slot.symbol, "@got", arena);
	} else if ((raw_name = binary_outside_name(image->binary, address, &reference.offset))) {
		reference.name = raw_name;
	} else if ((section = binary_section_at(image->binary, address))) {
		reference.name = section->name;
		reference.offset = address - section->addresses.start;
	}
	return reference;
}

static bool is_known(const struct known *known, uint8_t reg)
{
	return reg < REG_COUNT && known->registers & BIT(reg);
}

/* 0 unless the access is to an address that the code fixes, or to an array that starts at one. */
static uint64_t address_of_access(const struct memory_access *access, const struct known *known,
				  bool has_fixed_addresses)
{
	if (access->flags & (ACCESS_STACK | ACCESS_THREAD))
		return 0;
	if (access->flags & ACCESS_PC_RELATIVE || (has_fixed_addresses && access->base == REG_NONE))
		return (uint64_t)access->displacement;
	return is_known(known, access->base) ? known->values[access->base] + (uint64_t)access->displacement
					     : 0;
}

/* The address that an effect puts in its register, or 0. */
static uint64_t address_of_effect(const struct effect *effect, const struct known *known)
{
	if (effect->kind != EFFECT_SUM || effect->b != REG_NONE || effect->to >= REG_COUNT)
		return 0;
	if (effect->pc_relative && effect->a == REG_NONE)
		return (uint64_t)effect->constant;
	return is_known(known, effect->a) && effect->constant
		       ? known->values[effect->a] + (uint64_t)effect->constant
		       : 0;
}

static bool is_half_an_address(const struct isa *isa, const struct insn *insn, uint64_t address)
{
	const struct effect *effect = insn->effects;

	if (effect->to == isa->table_pointer)
		return true;
	if (effect->a == isa->table_pointer && effect->a != REG_NONE)
		return effect->constant % PAGE_SIZE_OF_ADDRESSES == 0;
	return isa->alignment > 1 && insn->effects[0].pc_relative &&
	       (address % PAGE_SIZE_OF_ADDRESSES == 0 ||
		(address - insn->address) % PAGE_SIZE_OF_ADDRESSES == 0);
}

/* In code that is not position-independent, a constant that equals a symbol's address means it. */
static uint64_t address_in_constant(struct binary *binary, const struct insn *insn)
{
	const struct effect *effect = insn->effects;
	uint64_t constant = (uint64_t)effect->constant;

	if (!insn->effect_count || constant < SMALLEST_ADDRESS || effect->b != REG_NONE ||
	    !(effect->kind == EFFECT_COMPARE || (effect->kind == EFFECT_SUM && effect->a == REG_NONE)))
		return 0;
	const struct symbol *symbol = binary_symbol_at(binary, constant);
	if (!symbol)
		symbol = binary_object_at(binary, constant);
	return symbol && symbol->start == constant ? constant : 0;
}

void listing_add_references(struct listing *listing, struct arena *arena)
{
	const struct image *image = listing->function.image;
	bool has_fixed_addresses = !binary_format(image->binary).is_position_independent;
	uint64_t table = image->isa->table_address ? image->isa->table_address(image->binary) : 0;
	struct known known = { 0 };

	for (uint32_t i = 0; i < listing->function.insn_count; i++) {
		const struct insn *insn = listing->lines[i].insn;

		if (listing->graph.blocks[listing->graph.block_of[i]].first == i)
			known.registers = 0;
		if (table) {
			known.registers |= BIT(image->isa->table_pointer);
			known.values[image->isa->table_pointer] = table;
		}
		uint64_t made = insn->effect_count ? address_of_effect(insn->effects, &known) : 0;
		uint64_t address = insn->access_count
					   ? address_of_access(insn->accesses, &known, has_fixed_addresses)
					   : 0;
		if (insn_has_target(insn))
			address = insn->target;
		else if (!address && !is_half_an_address(image->isa, insn, made))
			address = made;
		if (!address && has_fixed_addresses)
			address = address_in_constant(image->binary, insn);
		if (address || insn_has_target(insn))
			listing->lines[i].reference = reference_to(listing, address, arena);

		known.registers &= insn->flow == FLOW_CALL ? 0 : ~insn->writes;
		if (made) {
			known.registers |= BIT(insn->effects[0].to);
			known.values[insn->effects[0].to] = made;
		}
	}
}
