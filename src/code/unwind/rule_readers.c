#include "code/unwind/rule_readers.h"

void rule_readers_deinit(struct rule_readers *readers)
{
	vec_for_each (reader, &readers->by_image)
		if (*reader)
			rule_reader_destroy(*reader);
	vec_deinit(&readers->by_image);
}

const struct frame_rules *rule_readers_find(struct rule_readers *readers, struct resolved_address resolved,
					    bool reads_debug_frame)
{
	struct image *image = resolved.image;

	while (readers->by_image.count <= image->index)
		vec_push(&readers->by_image, NULL);
	struct rule_reader **reader = &readers->by_image.items[image->index];
	if (!*reader) {
		const struct isa *isa = image->isa;
		struct binary_format format = { 0 };

		if (isa)
			format = (struct binary_format){ isa->elf_machine, isa->pointer_size == 8,
							 .big_endian = isa->big_endian };
		*reader = rule_reader_create(image->binary, format);
	}
	const struct frame_rules *rules = rules_from_eh_frame(*reader, resolved.address);
	if (!rules && reads_debug_frame && rule_reader_has_debug_frame(*reader))
		rules = rules_from_debug_frame(*reader, image_debuginfo(image), resolved.address);
	return rules;
}
