/* Which samples are printed, and where their text goes. */
#include "render/script/printer.h"

/* Here --symbols also takes addresses: a function's, an instruction's, or the first of --addr-range. */
static bool is_listed_by_address(const struct script *script, struct resolved_address resolved)
{
	const uint64_t *start = vec_last_up_to(&script->options->addresses, resolved.address);

	return (start && resolved.address - *start < MAX(script->options->address_range, 1)) ||
	       (resolved.symbol && name_list_has_address(&script->code->symbols, resolved.symbol->start));
}

bool script_admits(const struct script *script, struct code_address ip)
{
	const struct code_store *code = script->code;

	if (code->dsos.names.count && !code_admits_module(code, ip.module))
		return false;
	if (!code->symbols.names.count)
		return true;
	struct resolved_address resolved = code_resolve(code, ip);
	return code_admits(code, resolved) || is_listed_by_address(script, resolved);
}

void print_sample(struct printer *printer, const struct located_sample *located)
{
	const struct script *script = printer->script;
	/* Reading `ip` so soon after it was written stalls, so it is read only for a filter. */
	bool has_filter = script->code->dsos.names.count || script->code->symbols.names.count;

	if (script->options->hides_samples || (has_filter && !script_admits(script, located->ip)))
		return;
	printer->locator = located->locator;
	vec_for_each (reading, &located->readings) {
		size_t start = printer->out->size;

		print_fields(printer, located, *reading);
		if (script->input.outlet.take && printer->out->size > start)
			vec_push(&printer->piece->samples,
				 (struct sample_text){ reading->event, { start, printer->out->size } });
	}
}
