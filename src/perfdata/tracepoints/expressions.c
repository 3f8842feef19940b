/* Compiles the arguments of a print format. They get C's types, and what is constant is worked out at once.
 */
#include <ctype.h>

#include "base/text.h"
#include "perfdata/tracepoints/parser.h"
#include "perfdata/tracepoints/program.h"

enum { DEEPEST_EXPRESSION = 200 };

#define OPERATORS "! && || == != < <= > >= << >> ~ & | ^ + - * / %"
#define INT ((struct integer_type){ sizeof(int32_t), true })
#define WIDEST ((struct integer_type){ sizeof(uint64_t), false })

static struct expression *compile(struct format_compiler *compiler, unsigned depth);

static struct span kept_text(struct format_compiler *compiler, const char *text)
{
	return (struct span){ (const uint8_t *)arena_strdup(compiler->arena, text), strlen(text) };
}

/* False if it is a name, such as that of an enumerator which the kernel left in the file. */
static bool read_number(const char *text, uint64_t *number)
{
	/* Before Linux 4.2 it left them all. */
	static const char *const enumerations[] = {
		"HI_SOFTIRQ TIMER_SOFTIRQ NET_TX_SOFTIRQ NET_RX_SOFTIRQ BLOCK_SOFTIRQ IRQ_POLL_SOFTIRQ "
		"TASKLET_SOFTIRQ "
		"SCHED_SOFTIRQ HRTIMER_SOFTIRQ RCU_SOFTIRQ",
		"HRTIMER_NORESTART HRTIMER_RESTART",
		"false true",
	};

	*number = strtoull(text, NULL, 0);
	if (isdigit((unsigned char)text[*text == '-']))
		return true;
	array_for_each (names, enumerations, ARRAY_SIZE(enumerations)) {
		if (text_has_word(*names, text)) {
			*number = (uint64_t)text_word_number(*names, text, strlen(text));
			return true;
		}
	}
	return false;
}

static void compile_constant(struct format_compiler *compiler, struct expression *made, const char *text)
{
	bool is_hexadecimal = strncasecmp(text, "0x", 2) == 0;
	bool is_number = read_number(text, &made->number);

	/* The library gives a character without its quotes. */
	if (!is_number && strlen(text) == 1) {
		made->number = (uint8_t)*text;
		is_number = true;
	}
	made->kind = is_number ? EXPRESSION_CONSTANT : EXPRESSION_WORD;
	made->text = kept_text(compiler, text);
	bool is_long = strpbrk(text, "lL") || made->number > (is_hexadecimal ? UINT32_MAX : INT32_MAX);
	made->type =
		(struct integer_type){ is_long ? sizeof(uint64_t) : sizeof(uint32_t), !strpbrk(text, "uU") };
	made->type.is_signed &= (int64_t)converted(made->number, made->type) >= 0;
}

static void compile_field(struct format_compiler *compiler, struct expression *made,
			  enum expression_kind kind, const char *name)
{
	const struct tracepoint_field *field = tracepoint_field(compiler->tracepoint, name);

	made->field = field;
	made->kind = field ? kind : EXPRESSION_UNKNOWN;
	if (made->kind == EXPRESSION_FIELD && is_integer_size(field->size))
		made->type = (struct integer_type){ field->size, field->traits & FIELD_IS_SIGNED };
}

/* The size is 0 for a type that is not known. */
static struct integer_type type_named(const char *name, size_t length, unsigned long_size)
{
	const struct {
		const char *words;
		struct integer_type type;
	} types[] = {
		{ "u8 __u8 uint8_t", { 1, false } },	{ "s8 __s8 int8_t char", { 1, true } },
		{ "u16 __u16 uint16_t", { 2, false } }, { "s16 __s16 int16_t short", { 2, true } },
		{ "u32 __u32 uint32_t", { 4, false } }, { "s32 __s32 int32_t", { 4, true } },
		{ "u64 __u64 uint64_t", { 8, false } }, { "s64 __s64 int64_t loff_t", { 8, true } },
		{ "size_t", { long_size, false } },	{ "long ssize_t", { long_size, true } },
	};
	struct integer_type type = { 0 };
	bool is_unsigned = false, is_int = false;

	for (size_t at = 0, size; at < length; at += size + 1) {
		size = MIN(strcspn(name + at, " "), length - at);
		is_unsigned |= text_word_number("unsigned", name + at, size) >= 0;
		is_int |= text_word_number("int signed unsigned", name + at, size) >= 0;
		for (size_t i = 0; i < ARRAY_SIZE(types); i++)
			if (text_word_number(types[i].words, name + at, size) >= 0)
				type = type.size ? (struct integer_type){ sizeof(long long), true }
						 : types[i].type;
	}
	type = !type.size && is_int ? INT : type;
	type.is_signed &= !is_unsigned;
	return type;
}

/* A type that is not known keeps the value. */
static void compile_cast(const struct format_compiler *compiler, struct expression *made, const char *name)
{
	unsigned long_size = compiler->tracepoint->kernel->long_size;
	size_t length = strcspn(name, "*");
	struct integer_type type = type_named(name, length, long_size);

	made->kind = EXPRESSION_CAST;
	made->pointee_size = name[length] ? type.size : 0;
	made->type = name[length] ? (struct integer_type){ long_size, false }
		     : type.size
			     ? type
			     : (struct integer_type){ sizeof(uint64_t), made->operands[0]->type.is_signed };
}

/* The library reads `(unsigned long)-1` as a name less one. A zero of that type has the same effect. */
static void compile_type_name(const struct format_compiler *compiler, struct expression *made,
			      const char *text)
{
	struct integer_type type = type_named(text, strlen(text), compiler->tracepoint->kernel->long_size);

	if (made->kind != EXPRESSION_WORD || !type.size)
		return;
	made->kind = EXPRESSION_CONSTANT;
	made->type = type;
}

static struct integer_type promoted(struct integer_type type)
{
	return type.size < INT.size ? INT : type;
}

static struct integer_type common_type(const struct expression *left, const struct expression *right)
{
	struct integer_type a = promoted(left->type), b = promoted(right->type);

	return a.size > b.size || (a.size == b.size && !a.is_signed) ? a : b;
}

static void compile_element(struct expression *made)
{
	const struct expression *array = made->operands[0];
	const struct tracepoint_field *field = without_casts(array)->field;
	unsigned size = array->pointee_size ? array->pointee_size : field ? field->element_size : 0;

	if (!field || !is_integer_size(size))
		return;
	made->kind = EXPRESSION_ELEMENT;
	made->type = (struct integer_type){ size, !array->pointee_size && field->traits & FIELD_IS_SIGNED };
}

/* Bars would end a word of text_word_number(). */
static enum expression_kind operator_named(const char *name)
{
	const char *spelling = OPERATORS;

	for (enum expression_kind kind = EXPRESSION_NOT; *spelling; kind++) {
		size_t length = strcspn(spelling, " ");

		if (strlen(name) == length && strncmp(name, spelling, length) == 0)
			return kind;
		spelling += length + (spelling[length] == ' ');
	}
	return EXPRESSION_UNKNOWN;
}

static void compile_operator(struct expression *made, const char *name)
{
	static const struct expression zero = { EXPRESSION_CONSTANT, .type = { sizeof(int32_t), true } };
	const struct expression *right = made->operands[1];

	if (text_equal(name, "[")) {
		compile_element(made);
	} else if (text_equal(name, "?") && right->kind == EXPRESSION_UNKNOWN && right->operands[1]) {
		made->kind = EXPRESSION_CHOICE;
		made->operands[1] = right->operands[0];
		made->operands[2] = right->operands[1];
		made->type = common_type(right->operands[0], right->operands[1]);
	} else if ((made->kind = operator_named(name)) != EXPRESSION_UNKNOWN) {
		bool is_shift = made->kind == EXPRESSION_LEFT_SHIFT || made->kind == EXPRESSION_RIGHT_SHIFT;

		if (made->operands[0]->is_absent)
			made->operands[0] = &zero;
		made->working_type = common_type(made->operands[0], is_shift ? &zero : right);
		made->type = made->kind < EXPRESSION_LEFT_SHIFT ? INT : made->working_type;
	}
}

/* A name without a known value is left out, and so is the NULL that ends the lists of old kernels. */
static void compile_names(struct format_compiler *compiler, struct expression *made, uint64_t count)
{
	VEC(struct number_name) names = { 0 };
	struct reader *in = &compiler->in;

	for (; count && !in->failed; count--) {
		const char *texts[2];
		uint64_t number;

		for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
			reader_uleb(in);
			texts[i] = reader_string(in);
			reader_uleb(in);
		}
		if (read_number(texts[0], &number) && !(number == UINT64_MAX && text_equal(texts[1], "0")))
			vec_push(&names, (struct number_name){ number, kept_text(compiler, texts[1]) });
	}
	made->names = vec_move_to_arena(&names, compiler->arena);
	made->name_count = names.count;
}

static void fold(const struct format_compiler *compiler, struct expression *made)
{
	struct trace_printer printer = { .tracepoint = compiler->tracepoint };

	if (made->kind < EXPRESSION_NOT && made->kind != EXPRESSION_CAST)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(made->operands); i++)
		if (made->operands[i] && made->operands[i]->kind != EXPRESSION_CONSTANT)
			return;
	made->text = made->kind == EXPRESSION_CAST ? made->operands[0]->text : made->text;
	made->number = evaluate(&printer, made);
	made->kind = printer.is_damaged ? EXPRESSION_UNKNOWN : EXPRESSION_CONSTANT;
}

static struct expression *compile(struct format_compiler *compiler, unsigned depth)
{
	static const struct {
		enum expression_kind kind;
		unsigned operands;
	} forms[] = {
		[ARGUMENT_FIELD] = { EXPRESSION_FIELD, 0 },
		[ARGUMENT_CONTENTS] = { EXPRESSION_CONTENTS, 0 },
		[ARGUMENT_LENGTH] = { EXPRESSION_LENGTH, 0 },
		[ARGUMENT_BITMASK] = { EXPRESSION_BITMASK, 0 },
		[ARGUMENT_CPUMASK] = { EXPRESSION_CPUMASK, 0 },
		[ARGUMENT_CAST] = { .operands = 1 },
		[ARGUMENT_OPERATOR] = { .operands = 2 },
		[ARGUMENT_FLAGS] = { EXPRESSION_FLAGS, 1 },
		[ARGUMENT_SYMBOLIC] = { EXPRESSION_SYMBOLIC, 1 },
		[ARGUMENT_HEX] = { EXPRESSION_HEX, 2 },
		[ARGUMENT_ARRAY] = { EXPRESSION_ARRAY, 3 },
	};
	struct expression *made = arena_new(compiler->arena, struct expression);
	struct reader *in = &compiler->in;
	uint64_t kind = reader_uleb(in);
	const char *text = reader_string(in);
	uint64_t count = reader_uleb(in);

	made->type = WIDEST;
	if (kind >= ARRAY_SIZE(forms) || count < forms[kind].operands || depth > DEEPEST_EXPRESSION)
		reader_fail(in);
	if (in->failed)
		return made;
	for (unsigned i = 0; i < forms[kind].operands; i++)
		made->operands[i] = compile(compiler, depth + 1);
	if (kind == ARGUMENT_NONE) {
		made->is_absent = true;
	} else if (kind == ARGUMENT_ATOM) {
		compile_constant(compiler, made, text);
		compile_type_name(compiler, made, text);
	} else if (kind == ARGUMENT_CAST) {
		compile_cast(compiler, made, text);
	} else if (kind == ARGUMENT_OPERATOR) {
		compile_operator(made, text);
	} else if (!forms[kind].operands) {
		compile_field(compiler, made, forms[kind].kind, text);
	} else {
		made->kind = forms[kind].kind;
		made->text = kept_text(compiler, text);
		compile_names(compiler, made, (count - forms[kind].operands) / 2);
	}
	fold(compiler, made);
	return made;
}

const struct expression *compile_argument(struct format_compiler *compiler)
{
	return compile(compiler, 0);
}
