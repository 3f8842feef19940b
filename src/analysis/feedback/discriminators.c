#include "analysis/feedback/compiler.h"
#include "base/text.h"

enum { FIRST_GCC_WITH_DISCRIMINATORS = 13, FLOW_SENSITIVE_BLOCK_MASK = 0xff };

unsigned gcc_version_at(struct image *image, uint64_t address)
{
	const char *producer = debuginfo_producer_at(image_debuginfo(image), address);

	/* As in "GNU C++17 12.2.0 -O2". */
	if (!producer || !text_starts_with(producer, "GNU "))
		return 0;
	const char *version = strchr(producer + strlen("GNU "), ' ');
	return version ? (unsigned)strtoul(version, NULL, 10) : 0;
}

enum discriminator_form discriminator_form_at(struct image *image, uint64_t address, enum compiler reader)
{
	unsigned gcc_version = gcc_version_at(image, address);

	if (reader == COMPILER_GCC)
		return gcc_version >= FIRST_GCC_WITH_DISCRIMINATORS ? DISCRIMINATORS_PLAIN
								    : DISCRIMINATORS_UNUSED;
	if (gcc_version)
		return DISCRIMINATORS_AS_IF_PACKED;
	return binary_symbol_value(image->binary, "__llvm_fs_discriminator__") ? DISCRIMINATORS_FLOW_SENSITIVE
									       : DISCRIMINATORS_PACKED;
}

/*
 * LLVM packs numbers from the lowest bit up. Zero is a single set bit. Any other is a clear bit, its five low
 * bits, and a bit that says whether seven more follow.
 */
static uint32_t take_packed(uint32_t *bits)
{
	uint32_t word = *bits, low = word >> 1 & 0x1f;
	bool is_zero = word & 1, is_long = word & 0x40;

	*bits >>= is_zero ? 1 : is_long ? 14 : 7;
	return is_zero ? 0 : is_long ? low | (word >> 7 & 0x7f) << 5 : low;
}

struct discriminator discriminator_decode(uint32_t raw, enum discriminator_form form)
{
	switch (form) {
	case DISCRIMINATORS_PACKED: {
		uint32_t block = take_packed(&raw);

		return (struct discriminator){ block, take_packed(&raw) ?: 1 };
	}
	case DISCRIMINATORS_AS_IF_PACKED:
		return (struct discriminator){ take_packed(&raw), 1 };
	case DISCRIMINATORS_FLOW_SENSITIVE:
		return (struct discriminator){ raw & FLOW_SENSITIVE_BLOCK_MASK, 1 };
	case DISCRIMINATORS_PLAIN:
		return (struct discriminator){ raw & UINT16_MAX, 1 };
	default:
		return (struct discriminator){ 0, 1 };
	}
}
