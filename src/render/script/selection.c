/* Which samples are printed, and where their text goes. */
#include "render/script/printer.h"

/* Here --symbols also takes addresses: a function's, or an instruction's. */
static bool is_listed_by_address(const struct name_list *symbols, struct resolved_address resolved)
{
	return name_list_has_address(symbols, resolved.address) ||
	       (resolved.symbol && name_list_has_address(symbols, resolved.symbol->start));
}

bool script_admits(const struct script *script, struct code_address ip)
{
	const struct code_store *code = script->code;

	if (code->dsos.names.count && !code_admits_module(code, ip.module))
		return false;
	if (!code->symbols.names.count)
		return true;
	struct resolved_address resolved = code_resolve(code, ip);
	return code_admits(code, resolved) || is_listed_by_address(&code->symbols, resolved);
}

void print_sample(struct printer *printer, const struct located_sample *located)
{
	if (!script_admits(printer->script, located->ip))
		return;

	printer->locator = located->locator;
	vec_for_each (reading, &located->readings)
		print_fields(printer, located, *reading);
}
