#include "view/dimensions/words.h"

#include <sys/mman.h>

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

void word_permissions(struct buffer *out, const struct mmap_record *mmap)
{
	buffer_char(out, mmap->protection & PROT_READ ? 'r' : '-');
	buffer_char(out, mmap->protection & PROT_WRITE ? 'w' : '-');
	buffer_char(out, mmap->protection & PROT_EXEC ? 'x' : '-');
	buffer_char(out, mmap->flags & MAP_SHARED ? 's' : 'p');
}

struct span register_name(const struct header *header, unsigned number)
{
	const char *name = isa_perf_registers(isa_for_name(feature_string(header, FEATURE_ARCH)));

	for (; number && *name; name++)
		number -= *name == ' ';
	name = *name && *name != '-' ? name : "unknown";
	return (struct span){ (const uint8_t *)name, strcspn(name, " ") };
}
