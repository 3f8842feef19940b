/* top --dump-symtab, in perf's layout. */
#include <inttypes.h>

#include "code/symbol_names.h"
#include "render/text/views.h"

void render_symbol_tables(struct buffer *out, const struct code_store *code, const struct profile *profile)
{
	bool *is_sampled = code_module_set(code);

	array_for_each (hit, profile->hits, profile->hit_count)
		is_sampled[code_image_index(code, hit->key.ip.module)] = true;
	for (uint32_t module = 0; module < code_module_count(code); module++) {
		if (!is_sampled[module])
			continue;
		struct image *image = code_image(code, module);
		struct build_id id = binary_build_id(image->binary);

		print_line(out, "dso: %s (%sloaded, %s)", image->name, image->symbol_count ? "" : "NOT ",
			   build_id_text(&id).hex);
		array_for_each (symbol, image->symbols, image->symbol_count)
			print_line(out, " %" PRIx64 "-%" PRIx64 " %c %s", symbol->start, symbol->end,
				   symbol->is_local ? 'l' : 'g', symbol_shown_name(image, symbol));
	}
	free(is_sampled);
}
