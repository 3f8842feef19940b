/* A kernel and a module, as known from kallsyms and kcore. The input is the two files, with a NUL between. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct binary_request requests[] = {
		{ BINARY_KERNEL, "[kernel.kallsyms]", .anchor = "_text",
		  .anchor_address = 0xffffffff81000000 },
		{ BINARY_KERNEL_MODULE, "[my_driver]", .start = 0xffffffffc0123000, .size = 0x4000 },
	};
	struct specimen specimen = { .search = { .kallsyms = "kallsyms", .kernel = requests } };
	struct span rest = { data, size };

	fuzz_write("kallsyms", fuzz_cut(&rest, '\0'));
	fuzz_write("kcore", rest);
	specimen_init(&specimen);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		specimen_open(&specimen, requests[i]);
		survey_binary(specimen.image.binary);
	}
	specimen_deinit(&specimen);
	return 0;
}
