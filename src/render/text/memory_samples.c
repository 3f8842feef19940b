#include "render/text/memory_samples.h"

#include "code/symbol_names.h"
#include "render/escape.h"
#include "view/dimensions/words.h"

/* Each of its fields says "not available". */
#define NO_DATA_SOURCE UINT64_C(0x1e05080021)

void render_memory_heading(struct buffer *out, const struct memory_line_style *style)
{
	buffer_printf(out, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		      style->shows_physical ? "PHYS ADDR, " : "",
		      style->shows_page_size ? "DATA PAGE SIZE, " : "");
}

void render_memory_sample(struct buffer *out, const struct code_store *code,
			  const struct located_sample *located, const struct memory_line_style *style)
{
	const struct sample *sample = &located->sample;
	struct resolved_address resolved = code_resolve(code, located->ip);
	bool is_named = resolved.symbol && !resolved.symbol->is_nameless;
	const char *gap = style->separator;

	if (!code_admits(code, resolved) || (style->hides_unresolved && !is_named))
		return;
	buffer_printf(out, "%d%s%d%s", (int)sample->pid, gap, (int)sample->tid, gap);
	buffer_address(out, sample->ip);
	buffer_text(out, gap);
	buffer_address(out, sample->address);
	if (style->shows_physical) {
		buffer_printf(out, "%s0x", gap);
		buffer_hex_zeros(out, sample->physical_address, 16);
	}
	if (style->shows_page_size) {
		buffer_text(out, gap);
		word_page_size(out, sample->data_page_size);
	}
	buffer_text(out, gap);
	buffer_decimal(out, sample->weight, 0);
	buffer_text(out, gap);
	buffer_address(out,
		       sample->event->sample_type & SAMPLE_DATA_SRC ? sample->data_source : NO_DATA_SOURCE);
	buffer_text(out, gap);
	escape_text(out, located->ip.module == MODULE_UNKNOWN
				 ? "???"
				 : code_module(code, located->ip.module)->request.path);
	buffer_char(out, ':');
	escape_text(out, is_named ? resolved_function_name(resolved) : "???");
	buffer_char(out, '\n');
}
