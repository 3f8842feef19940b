#include "code/types/access.h"

static const struct {
	const char *key, *name;
} classes[CLASS_COUNT] = {
	[CLASS_NO_ACCESS] = { "no_access", "(no memory access)" },
	[CLASS_TYPED] = { "typed", NULL },
	[CLASS_UNKNOWN] = { "unknown", "(unknown)" },
	[CLASS_STACK_OPERATION] = { "stack_operation", "(stack operation)" },
	[CLASS_SAVED_REGISTER] = { "saved_register", "(saved register)" },
	[CLASS_SPILL] = { "spill", "(spill)" },
	[CLASS_FRAME] = { "frame", "(stack frame)" },
	[CLASS_GLOBAL] = { "global", "(global variable)" },
	[CLASS_STACK_CANARY] = { "stack_canary", "(stack canary)" },
	[CLASS_LITERAL] = { "literal", "(literal)" },
	[CLASS_JUMP_TABLE] = { "jump_table", "(jump table)" },
	[CLASS_GOT] = { "got", "(GOT)" },
	[CLASS_VTABLE] = { "vtable", "(vtable)" },
	[CLASS_THREAD_POINTER] = { "thread_pointer", "(thread pointer)" },
	[CLASS_INSTRUCTION_FETCH] = { "instruction_fetch", "(instruction fetch)" },
};

static const struct {
	const char *key, *text;
} reasons[UNKNOWN_REASON_COUNT] = {
	[UNKNOWN_NO_DEBUG_DATA] = { "no_debug_data", "the binary has no debug data" },
	[UNKNOWN_NO_FUNCTION] = { "no_function", "the debug data has no variables for the function" },
	[UNKNOWN_NO_VARIABLE] = { "no_variable", "no variable lies at the address" },
	[UNKNOWN_NO_TYPE] = { "no_type", "nothing gives the pointer a type" },
	[UNKNOWN_INCOMPLETE] = { "incomplete_type", "the type is declared but not defined" },
	[UNKNOWN_BAD_OFFSET] = { "bad_offset", "the offset is outside the type" },
	[UNKNOWN_NO_FIT] = { "no_fit", "the access fits no member" },
	[UNKNOWN_AMBIGUOUS] = { "ambiguous", "several types fit equally well" },
	[UNKNOWN_BAD_ADDRESS] = { "bad_address", "the recorded address does not fit the member" },
};

const char *data_access_type_name(const struct data_access *access)
{
	return access->class == CLASS_TYPED ? access->type->name : classes[access->class].name;
}

const char *data_access_full_type_name(const struct data_access *access)
{
	return access->class == CLASS_TYPED ? access->type->full_name : classes[access->class].name;
}

void data_access_format(struct buffer *out, const struct data_access *access)
{
	buffer_text(out, data_access_type_name(access));
	data_access_format_member(out, access);
}

void data_access_format_member(struct buffer *out, const struct data_access *access)
{
	buffer_text(out, access->offset ? " +0x" : " +");
	buffer_hex(out, access->offset, 0);
	buffer_text(out, " (");
	buffer_text(out, access->path ? access->path : "no field");
	buffer_char(out, ')');
}

const char *access_class_key(enum access_class class)
{
	return classes[class].key;
}

const char *unknown_reason_key(enum unknown_reason reason)
{
	return reasons[reason].key;
}

const char *unknown_reason_text(enum unknown_reason reason)
{
	return reasons[reason].text;
}
