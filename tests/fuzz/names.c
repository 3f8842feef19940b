/* A symbol of any language, through demangling, shortening and the forms that it is found by. */
#include "base/naming/forms.h"
#include "base/naming/short_names.h"
#include "binary/symbols/demangle.h"
#include "binary/symbols/source_names.h"
#include "fuzz.h"

static void check_form(UNUSED void *context, const char *form, size_t length)
{
	if (strlen(form) != length)
		abort();
}

static void check_shortened(const char *name)
{
	struct buffer shortened = { 0 };

	name_shorten(&shortened, name);
	if (strlen(buffer_string(&shortened)) != shortened.size || shortened.size > strlen(name))
		abort();
	buffer_deinit(&shortened);
}

static void visit_forms(const char *name)
{
	check_shortened(name);
	name_visit_forms(name, NAME_STYLE_COLONS, check_form, NULL);
	name_visit_forms(name, NAME_STYLE_DOTS, check_form, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *symbol = xstrndup((const char *)data, size), *name = demangle(symbol, false);
	struct buffer source = { 0 };

	free(demangle(symbol, true));
	visit_forms(name ? name : symbol);
	if (fortran_module_procedure(symbol, &source) || fortran_external_procedure(symbol, &source))
		visit_forms(buffer_string(&source));
	if (ada_subprogram(symbol, &source))
		visit_forms(buffer_string(&source));
	buffer_deinit(&source);
	free(name);
	free(symbol);
	return 0;
}
