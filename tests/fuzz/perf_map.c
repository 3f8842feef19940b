/* A perf-PID.map file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary_request request = { .kind = BINARY_ANONYMOUS, .path = "perf-1.map" };
	struct specimen specimen = { 0 };

	fuzz_write(request.path, (struct span){ data, size });
	specimen_init(&specimen);
	specimen_open(&specimen, request);
	survey_binary(specimen.image.binary);
	specimen_deinit(&specimen);
	return 0;
}
