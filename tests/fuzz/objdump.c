/* objdump's listing, as the text of some instructions of each kind that is read in a way of its own. */
#include "isa/text/objdump_listing.h"

#include "fuzz.h"

enum { CODE_SIZE = 64 };

static struct text_run run_for(const char *machine, struct arena *arena)
{
	/* Whatever else these are, they begin with jumps on x86. */
	static const uint8_t code[CODE_SIZE] = "\xeb\x02\xe8\x01\x00\x00\x00\x48\x01\xf8\xc3\x94";
	const struct isa *isa = isa_for_name(machine);
	struct insn *insns = arena_array(arena, struct insn, CODE_SIZE);
	struct insn_walk walk = { .isa = isa, .code = { code, CODE_SIZE } };
	size_t count = 0;

	while (walk.code.size)
		insn_walk_next(&walk, &insns[count++]);
	return (struct text_run){ isa,	 isa->spelling, { code, CODE_SIZE },
				  insns, count,		arena_array(arena, struct insn_text, count) };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const machines[] = { "x86_64", "aarch64", "armv7l", "ppc64le", "riscv64", "m68k" };
	struct text_run runs[ARRAY_SIZE(machines)];
	struct arena arena = { 0 };
	char *listing = xstrndup((const char *)data, size);

	for (size_t i = 0; i < ARRAY_SIZE(runs); i++)
		runs[i] = run_for(machines[i], &arena);
	objdump_read_listing(listing,
			     &(struct text_job){ .runs = runs, .count = ARRAY_SIZE(runs), .arena = &arena });
	free(listing);
	for (const struct text_run *run = runs; run < runs + ARRAY_SIZE(runs); run++) {
		for (size_t i = 0; i < run->count; i++) {
			fuzz_use_text(run->texts[i].mnemonic);
			fuzz_use_text(run->texts[i].operands);
		}
	}
	arena_deinit(&arena);
	return 0;
}
