/* A jitdump file, and the first generations of its code. */
#include "binary/jit/jitdump.h"

#include "fuzz.h"

enum { MOST_GENERATIONS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary_request request = { .kind = BINARY_JIT, .path = "jit-1.dump" };
	struct specimen specimen = { 0 };
	uint32_t generations = 0;

	fuzz_write(request.path, (struct span){ data, size });
	specimen_init(&specimen);
	struct jit_loads loads = jitdump_loads(specimen.finder, &request);
	for (size_t i = 0; i < loads.count; i++)
		generations = MAX(generations, loads.items[i].generation + 1);
	for (; request.generation < MIN(generations, MOST_GENERATIONS); request.generation++) {
		specimen_open(&specimen, request);
		survey_binary(specimen.image.binary);
		survey_lines(&specimen.image);
	}
	specimen_deinit(&specimen);
	return 0;
}
