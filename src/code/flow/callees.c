#include "code/flow/callees.h"

#include <fnmatch.h>

#include "base/text.h"

enum callee_kind { CALLEE_NOT_SEEN, CALLEE_RETURNS, CALLEE_NEVER_RETURNS };

/* A function that is this long without a way out is taken to have one. */
enum { MAX_SCANNED_INSNS = 2000 };

/* For code that is out of sight in another library, or that leaves by something that looks like a return. */
static const char *const never_returning[] = {
	"abort",
	"exit",
	"_exit",
	"_Exit",
	"quick_exit",
	"pthread_exit",
	"err",
	"errx",
	"*longjmp",
	"__longjmp_chk",
	"__assert_fail",
	"__assert_perror_fail",
	"__stack_chk_fail*",
	"__chk_fail",
	"__fortify_fail",
	"_Unwind_Resume",
	"__cxa_throw*",
	"__cxa_rethrow",
	"__cxa_bad_*",
	"__cxa_call_unexpected",
	"_ZSt9terminatev",
	"_ZSt[0-9][0-9]__throw_*",
};

static bool name_never_returns(const char *name)
{
	char bare[64] = "";
	size_t length = strcspn(name, "@");

	if (length >= sizeof bare)
		return false;
	memcpy(bare, name, length);
	for (size_t i = 0; i < ARRAY_SIZE(never_returning); i++) {
		const char *pattern = never_returning[i];

		if ((pattern[0] == '*' || pattern[0] == bare[0]) && fnmatch(pattern, bare, 0) == 0)
			return true;
	}
	return false;
}

static bool is_way_out(const struct insn *insn, const struct symbol *const *parts, size_t count)
{
	if (insn->flow != FLOW_JUMP)
		return insn->flow == FLOW_RETURN || insn->flags & INSN_INVALID;
	return !insn_targets_parts(insn, parts, count);
}

/* Whether there is a return, a tail call, or a last instruction that runs on into the next symbol. */
static bool has_way_out(const struct image *image, const struct symbol *symbol)
{
	const struct symbol *parts[FUNCTION_MAX_PARTS];
	size_t count = binary_function_parts(image->binary, symbol, parts, ARRAY_SIZE(parts)), scanned = 0;

	for (size_t i = 0; i < count; i++) {
		struct insn_walk walk = { image->isa, image->binary, function_part_code(image, parts[i]),
					  parts[i]->start, 0 };
		bool runs_on = true;
		struct insn insn;

		while (walk.code.size) {
			insn_walk_next(&walk, &insn);
			if (is_way_out(&insn, parts, count) || ++scanned > MAX_SCANNED_INSNS)
				return true;
			if (insn.flow != FLOW_NEXT)
				runs_on = insn.flags & INSN_CONDITIONAL;
			else if (!(insn.flags & INSN_NOP))
				runs_on = true;
		}
		if (runs_on)
			return true;
	}
	return false;
}

static bool slot_called(const struct image *image, const struct insn *insn, struct binary_slot *slot)
{
	const struct memory_access *access = &insn->accesses[0];

	return insn->via == REG_MEMORY && access->flags & ACCESS_PC_RELATIVE &&
	       binary_slot_at(image->binary, access->displacement, slot);
}

const struct symbol *callee_symbol(const struct image *image, const struct insn *insn)
{
	struct binary_slot slot;

	if (insn_has_target(insn))
		return binary_symbol_at(image->binary, insn->target);
	if (!slot_called(image, insn, &slot) || !slot.address)
		return NULL;
	/* Any other slot is a function pointer, of which this is only the first value. */
	const struct binary_section *section =
		binary_section_at(image->binary, insn->accesses[0].displacement);
	return section && text_starts_with(section->name, ".got")
		       ? binary_symbol_at(image->binary, slot.address)
		       : NULL;
}

const char *callee_name(const struct image *image, const struct insn *insn)
{
	const struct symbol *symbol = callee_symbol(image, insn);
	struct binary_slot slot;

	if (symbol)
		return symbol->raw_name;
	return !insn_has_target(insn) && slot_called(image, insn, &slot) ? slot.symbol : NULL;
}

bool callee_returns(struct image *image, const struct insn *call)
{
	const struct symbol *symbol = callee_symbol(image, call);

	if (!symbol) {
		const char *name = callee_name(image, call);

		return !name || !name_never_returns(name);
	}
	_Atomic uint8_t *kind = &image->callee_kinds[symbol - image->symbols];
	if (*kind == CALLEE_NOT_SEEN) {
		bool returns = !name_never_returns(symbol->raw_name) && has_way_out(image, symbol);

		*kind = returns ? CALLEE_RETURNS : CALLEE_NEVER_RETURNS;
	}
	return *kind == CALLEE_RETURNS;
}

uint8_t callee_address_register(const struct image *image, const struct insn *call)
{
	const struct isa *isa = image->isa;
	struct insn load, next;

	if (isa->pointer_size != 4 || isa->link_register != REG_NONE || !insn_has_target(call))
		return REG_NONE;
	struct span code = binary_bytes(image->binary, call->target);
	if (!code.size)
		return REG_NONE;
	isa->decode(isa, code, call->target, &load);
	if (load.length == code.size || load.effect_count != 1 || load.effects[0].a != REG_MEMORY ||
	    load.effects[0].to >= REG_COUNT || load.accesses[0].base != isa->stack_pointer ||
	    load.accesses[0].displacement)
		return REG_NONE;
	isa->decode(isa, (struct span){ code.data + load.length, code.size - load.length }, insn_end(&load),
		    &next);
	return next.flow == FLOW_RETURN ? load.effects[0].to : REG_NONE;
}
