#include "view/dimensions/words.h"

#include "isa/isa.h"
#include "perfdata/header/features.h"
#include "view/sizes.h"

void word_page_size(struct buffer *out, uint64_t size)
{
	if (size)
		word_binary_size(out, size);
	else
		buffer_text(out, "N/A");
}

struct span register_name(const struct header *header, unsigned number)
{
	const char *name = isa_perf_registers(isa_for_name(feature_string(header, FEATURE_ARCH)));

	for (; number && *name; name++)
		number -= *name == ' ';
	name = *name && *name != '-' ? name : "unknown";
	return (struct span){ (const uint8_t *)name, strcspn(name, " ") };
}
