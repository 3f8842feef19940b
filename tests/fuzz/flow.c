/* Graphs, skid and the flow of types, on any bytes as the code of a program whose debug data is sound. */
#include "fuzz.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, UNUSED size_t room, unsigned seed)
{
	/* Jump tables lie among the constants. */
	return mutate_section(data, size, seed % 16 ? ".text" : ".@(text|rodata|gcc_except_table)", seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct specimen specimen;

	specimen_of_elf(&specimen, (struct span){ data, size });
	survey_functions(&specimen.image);
	specimen_deinit(&specimen);
	return 0;
}
