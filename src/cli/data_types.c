#include "cli/data_types.h"

#define AT(member) offsetof(struct data_type_settings, member)

const struct option data_type_options[] = {
	{ 0, "data-type", OPTION_OPTIONAL, AT(type), "NAME",
	  "show the members of each hot type, or of this one" },
	{ 0, "skip-empty", OPTION_FLAG, AT(skips_empty), NULL,
	  "leave out members and events that have no samples" },
	{ 0, "type-stat", OPTION_FLAG, AT(shows_type_stat), NULL,
	  "how many accesses got a type, and why the rest did not" },
	{ 0, "insn-stat", OPTION_FLAG, AT(shows_insn_stat), NULL, "the same for each kind of instruction" },
	{ 0 },
};

struct error *data_types_show(UNUSED struct session *session, UNUSED const struct data_type_settings *settings)
{
	return error_create("not built yet");
}
