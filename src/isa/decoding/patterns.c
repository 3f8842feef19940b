#include "isa/decoding/patterns.h"

/* A mnemonic's number is its pattern's place in all the lists, from 1. */
void patterns_describe(const struct isa *isa, uint64_t bits, struct insn *insn)
{
	const struct pattern_list *const *lists = isa->patterns;

	for (size_t before = 1; *lists; before += (*lists++)->count) {
		const struct pattern *first = (*lists)->patterns;

		for (const struct pattern *pattern = first; pattern < first + (*lists)->count; pattern++) {
			if ((bits & pattern->mask) != pattern->value)
				continue;
			insn->mnemonic = (uint16_t)(before + (size_t)(pattern - first));
			if (pattern->describe)
				pattern->describe(&(struct insn_word){ insn, isa, bits, pattern->argument });
			return;
		}
	}
	insn_opaque(insn, isa);
}

const char *patterns_name(const struct isa *isa, uint16_t mnemonic)
{
	const struct pattern_list *const *lists = isa->patterns;

	for (size_t index = (size_t)mnemonic - 1; mnemonic && *lists; index -= (*lists++)->count)
		if (index < (*lists)->count)
			return (*lists)->patterns[index].name;
	return "(other)";
}

bool insn_begin_within(struct insn *insn, const struct isa *isa, struct span code, uint64_t address,
		       size_t length)
{
	if (code.size < length) {
		insn_invalid(insn, isa, address, code.size);
		return false;
	}
	insn_begin(insn, address, length);
	return true;
}

void word_has_flags(const struct insn_word *w)
{
	w->insn->flags |= w->argument;
}

void word_has_flow(const struct insn_word *w)
{
	w->insn->flow = w->argument;
}

void word_is_system_call(const struct insn_word *w)
{
	w->insn->flags |= INSN_SYSCALL;
	w->insn->writes |= w->argument;
}

void word_is_opaque(const struct insn_word *w)
{
	insn_opaque(w->insn, w->isa);
}
