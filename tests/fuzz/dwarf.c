/* The debug data of an ELF file: lines, inlined frames, variables, types and unwinding rules. */
#include "debuginfo/unwind/rules.h"
#include "fuzz.h"

enum { STACK_ADDRESS = 0x7ffc0000, STACK_SIZE = 512 };

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, UNUSED size_t room, unsigned seed)
{
	return mutate_section(data, size, seed % 2 ? ".debug_@(info|abbrev)" : ".@(debug_|eh_frame)*", seed);
}

static void unwind(const struct frame_rules *rules, uint64_t address, struct span stack)
{
	struct thread_state state = { .pc = address,
				      .stack_pointer = 7,
				      .stack = stack,
				      .stack_address = STACK_ADDRESS,
				      .word_size = 8 };

	for (unsigned number = 0; number < UNWOUND_REGISTERS / 4; number++)
		thread_set_register(&state, number, STACK_ADDRESS + 8 * number);
	if (rules)
		rules_apply(rules, &state);
}

static void survey_rules(struct image *image, struct span stack)
{
	struct rule_reader *reader = rule_reader_create(image->binary, (struct binary_format){ 0 });
	size_t count;
	const struct symbol *symbols = binary_symbols(image->binary, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t middle = symbols[i].start + (symbols[i].end - symbols[i].start) / 2;

		unwind(rules_from_eh_frame(reader, middle), middle, stack);
		unwind(rules_from_debug_frame(reader, image_debuginfo(image), middle), middle, stack);
	}
	rule_reader_destroy(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct specimen specimen;

	/* The file is its own package of split units, whose sections have other names. */
	fuzz_write("dwp", (struct span){ data, size });
	specimen_of_elf(&specimen, (struct span){ data, size });
	survey_lines(&specimen.image);
	survey_rules(&specimen.image, (struct span){ data, MIN(size, STACK_SIZE) });
	survey_functions(&specimen.image);
	specimen_deinit(&specimen);
	return 0;
}
