#include "analysis/diff/code_pair.h"

#include "analysis/diff/symbol_matcher.h"

/* A branch keeps its kind when its condition is turned round, which compilers do freely. */
static uint64_t kind_of(const struct insn *insn)
{
	if (insn->flow != FLOW_NEXT)
		return hash_mix(insn->flow, insn->flags & (INSN_CONDITIONAL | INSN_INDIRECT));
	if (insn->flags & INSN_NOP)
		return 0;
	uint64_t hash = hash_mix(1, insn->mnemonic);
	for (unsigned i = 0; i < insn->access_count; i++)
		hash = hash_mix(hash, insn->accesses[i].flags & (ACCESS_READ | ACCESS_WRITE));
	return hash;
}

/* Code that is not position-independent has addresses as plain constants. */
static uint64_t unless_address(const struct image *image, int64_t constant)
{
	return !binary_format(image->binary).is_position_independent &&
			       binary_section_at(image->binary, constant)
		       ? 0
		       : constant;
}

static uint64_t detail_of(const struct function *function, const struct insn *insn, struct buffer *scratch)
{
	struct image *image = function->image;
	uint64_t hash = hash_mix(hash_mix(hash_mix(1, insn->mnemonic), insn->reads), insn->writes);

	array_for_each (at, insn->accesses, insn->access_count)
		hash = hash_mix(hash_mix(hash, at->size << 8 | at->scale),
				at->flags & ACCESS_PC_RELATIVE ? 0 : unless_address(image, at->displacement));
	array_for_each (at, insn->effects, insn->effect_count)
		hash = hash_mix(hash_mix(hash, at->to << 16 | at->scale << 8 | at->width),
				at->pc_relative ? 0 : unless_address(image, at->constant));
	if (!insn_has_target(insn) || function_insn_at(function, insn->target) != NO_INDEX)
		return hash;
	const struct symbol *callee = binary_symbol_at(image->binary, insn->target);
	scratch->size = 0;
	if (callee && !callee->is_nameless)
		symbol_stem(scratch, image, callee);
	return hash_mix(hash, hash_bytes(scratch->data, scratch->size));
}

static struct align_tokens tokens_of(const struct function *function, struct arena *arena)
{
	struct align_token *tokens = arena_array(arena, struct align_token, function->insn_count);
	struct buffer scratch = { 0 };

	for (uint32_t i = 0; i < function->insn_count; i++)
		tokens[i] = (struct align_token){ kind_of(&function->insns[i]),
						  detail_of(function, &function->insns[i], &scratch) };
	buffer_deinit(&scratch);
	return (struct align_tokens){ tokens, function->insn_count };
}

void code_pair_align(struct code_pair *pair, const struct function *old, const struct function *new,
		     struct arena *arena)
{
	pair->old = tokens_of(old, arena);
	pair->new = tokens_of(new, arena);
	pair->partners = arena_array(arena, uint32_t, new->insn_count);
	align_tokens(pair->old, pair->new, pair->partners);
}
