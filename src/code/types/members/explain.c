/* Puts the evidence for an answer into words. */
#include "base/naming/short_names.h"
#include "code/types/typer.h"
#include "code/types/typing.h"

#include <inttypes.h>

enum { MAX_STEPS = 8 };

static const struct {
	const char *words;
	bool has_place;
} sources[] = {
	[SOURCE_VARIABLE] = { "the debug data has it in the variable", true },
	[SOURCE_NAMED_LATER] = { "it goes on to become the variable", true },
	[SOURCE_PARAMETER] = { "the calling convention makes it a parameter of the function", false },
	[SOURCE_GLOBAL] = { "it is the address of the global", false },
	[SOURCE_LOCAL] = { "it is the address of the local variable", false },
	[SOURCE_TEMPORARY] = { "that place in the frame is passed as one to", false },
	[SOURCE_THREAD_LOCAL] = { "it is the address of the thread-local variable", false },
	[SOURCE_LOADED] = { "it is loaded", true },
	[SOURCE_RESULT] = { "it is the result of the call", true },
	[SOURCE_ARGUMENT] = { "it is passed as one to the function", true },
	[SOURCE_STORED] = { "it is stored in a pointer of that type", true },
	[SOURCE_RETURNED] = { "it is returned as one from the function", true },
	[SOURCE_COMPARED] = { "it is compared with a pointer of that type", true },
	[SOURCE_SHAPE] = { "no other struct suits as well how it is used", true },
};

static const char *const doubts[] = {
	[TRUST_REMOTE] = ", on another path",
	[TRUST_GUESS] = ", as the likeliest of several",
	[TRUST_LATER] = "",
	[TRUST_FIRM] = "",
	[TRUST_HERE] = "",
};

static void explain_fact(const struct typing *typing, const struct type_fact *fact, struct buffer *out)
{
	struct buffer type = { 0 };

	type_declare(&type, fact->type, NULL);
	buffer_text(out, "the pointer is into ");
	name_shorten(out, buffer_string(&type));
	buffer_deinit(&type);
	buffer_printf(out, ": %s", sources[fact->source].words);
	if (fact->name)
		buffer_printf(out, " `%s`", fact->name);
	if (sources[fact->source].has_place)
		buffer_printf(out, " at %" PRIx64, typing->subject.function->insns[fact->insn].address);
	buffer_printf(out, "%s%s\n", doubts[fact->trust],
		      fact->is_carried ? ", and carried here through an index or a join" : "");
}

/* Which of an instruction's accesses reads. */
static unsigned reading_access(const struct insn *insn)
{
	return insn->access_count > 1 && !(insn->accesses[0].flags & ACCESS_READ);
}

void typing_explain(struct typing *typing, uint32_t insn, unsigned access, struct buffer *out)
{
	for (unsigned step = 0; step < MAX_STEPS; step++) {
		struct data_access told = typing_access(typing, insn, access);

		buffer_printf(out, "%" PRIx64 " %s ", typing->subject.function->insns[insn].address,
			      told.class == CLASS_NO_ACCESS ? "has"
			      : !told.writes		    ? "reads"
			      : told.reads		    ? "changes"
							    : "writes");
		if (told.class == CLASS_TYPED)
			data_access_format(out, &told);
		else
			buffer_text(out, data_access_type_name(&told));
		if (told.class == CLASS_UNKNOWN)
			buffer_printf(out, ": %s", unknown_reason_text(told.reason));
		buffer_char(out, '\n');
		if (!typing->known || (told.class != CLASS_TYPED && told.class != CLASS_UNKNOWN))
			return;

		const struct access_answer *answer =
			resolve_access(typing, typing->values.insns[insn].first_access + access);
		if (!answer->fact.type)
			return;
		explain_fact(typing, &answer->fact, out);
		if (told.class == CLASS_TYPED && answer->is_wrapped && type_is_aggregate(answer->fact.type))
			buffer_text(out, "the offset lies outside it, so this is a neighbour in an array\n");
		if (told.class == CLASS_TYPED && answer->is_in_header)
			buffer_text(out, "it points to characters, and no other struct that ends in such has "
					 "a member of this width so far before them\n");
		if (answer->fact.source != SOURCE_LOADED || answer->fact.insn == insn)
			return;
		insn = answer->fact.insn;
		access = reading_access(&typing->subject.function->insns[insn]);
	}
}
