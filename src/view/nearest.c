#include "view/nearest.h"

#include "base/text.h"
#include "code/symbol_names.h"
#include "debuginfo/types/type.h"

static bool comes_before(struct near_name a, struct near_name b)
{
	return a.distance != b.distance ? a.distance < b.distance : strcmp(a.name, b.name) < 0;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	struct near_name offered = { name, name_distance(type_name_without_keyword(name),
							 type_name_without_keyword(nearest->typed)) };

	for (struct near_name *at = nearest->best; offered.name && at < nearest->best + NEAREST_SHOWN; at++) {
		struct near_name held = *at;

		if (held.name && text_equal(held.name, offered.name))
			return;
		if (held.name && comes_before(held, offered))
			continue;
		*at = offered;
		offered = held;
	}
}

struct error *nearest_append(struct error *error, const char *lead, const struct nearest *nearest)
{
	for (size_t i = 0; i < NEAREST_SHOWN && nearest->best[i].name; i++)
		error = error_append(error, "%s%s", i ? ", " : lead, nearest->best[i].name);
	return error;
}

struct error *nearest_error(const struct nearest *nearest, const char *kind)
{
	return nearest_append(error_create("no %s named '%s' has samples", kind, nearest->typed),
			      ". The nearest that do: ", nearest);
}
