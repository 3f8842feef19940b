/* Compiles a tracepoint: its fields, and its print format as steps. */
#include <ctype.h>

#include "perfdata/tracepoints/program.h"

enum { MOST_FIELDS = 512 };

struct step_compiler {
	struct format_compiler *compiler;
	const char *at; /* in the format */
	uint64_t arguments_left;
	VEC(struct print_step) steps;
	struct buffer literal;
};

static struct tracepoint_field *compile_fields(struct format_compiler *compiler)
{
	struct reader *in = &compiler->in;
	uint64_t count = reader_uleb(in);

	if (count > MOST_FIELDS)
		reader_fail(in);
	count = in->failed ? 0 : count;
	struct tracepoint_field *fields = arena_array(compiler->arena, struct tracepoint_field, count);
	array_for_each (field, fields, count) {
		field->name = arena_strdup(compiler->arena, reader_string(in));
		field->name_hash = text_hash(field->name);
		field->offset = reader_uleb(in);
		field->size = reader_uleb(in);
		field->element_size = reader_uleb(in);
		field->traits = reader_uleb(in);
	}
	compiler->tracepoint->fields = fields;
	compiler->tracepoint->field_count = count;
	return fields;
}

static const struct expression *next_argument(struct step_compiler *making)
{
	if (!making->arguments_left--)
		reader_fail(&making->compiler->in);
	return compile_argument(making->compiler);
}

/* Up to the next conversion, or the end. */
static struct span read_literal(struct step_compiler *making)
{
	static const char escaped[] = "ntr", meant[] = "\n\t\r";
	const char *at = making->at;

	for (; *at && (*at != '%' || at[1] == '%'); at++) {
		const char *escape = *at == '\\' && at[1] ? strchr(escaped, at[1]) : NULL;

		at += (*at == '\\' || *at == '%') && at[1];
		buffer_add(&making->literal, escape ? &meant[escape - escaped] : at, 1);
	}
	making->at = at;
	size_t size = making->literal.size;
	const char *text = buffer_drain(&making->literal, making->compiler->arena);
	making->compiler->tracepoint->breaks_lines |= strpbrk(text, "\n\t") != NULL;
	return (struct span){ (const uint8_t *)text, size };
}

/* A width or a precision. */
static int read_amount(struct step_compiler *making, const struct expression **given)
{
	int amount = 0;

	if (*making->at == '*') {
		making->at++;
		*given = next_argument(making);
	}
	for (; isdigit((unsigned char)*making->at); making->at++)
		amount = MIN(amount * 10 + *making->at - '0', WIDEST_CONVERSION);
	return amount;
}

static uint8_t read_size(struct step_compiler *making)
{
	unsigned size = sizeof(int32_t), long_size = making->compiler->tracepoint->kernel->long_size;

	for (const char *first = making->at; *making->at && strchr("hlLjzZt", *making->at); making->at++)
		size = *making->at == 'h'				 ? MAX(size / 2, 1)
		       : making->at > first || strchr("Lj", *making->at) ? sizeof(uint64_t)
									 : long_size;
	return size;
}

/* As in the kernel, all letters and digits after %p belong to it. */
static void read_conversion(struct step_compiler *making, struct print_step *step)
{
	static const char flags[] = "-0#+ "; /* in the order of enum step_flag */
	const char *start = ++making->at;

	for (const char *flag; *making->at && (flag = strchr(flags, *making->at)); making->at++)
		step->flags |= BIT(flag - flags);
	step->width = read_amount(making, &step->given_width);
	step->precision = -1;
	if (*making->at == '.') {
		making->at++;
		step->precision = read_amount(making, &step->given_precision);
	}
	step->is_plain = making->at == start;
	step->size = read_size(making);
	if (!*making->at)
		return;
	step->conversion = *making->at++;
	if (!strchr("diuxXocsp", step->conversion))
		reader_fail(&making->compiler->in);
	for (start = making->at; step->conversion == 'p' && isalnum((unsigned char)*making->at);)
		making->at++;
	step->extension = arena_strndup(making->compiler->arena, start, (size_t)(making->at - start));
	step->value = next_argument(making);
}

/* The last step is a literal alone, which may be empty. */
static void compile_steps(struct format_compiler *compiler)
{
	struct step_compiler making = { compiler, .at = reader_string(&compiler->in) };
	struct print_step *step;

	making.arguments_left = reader_uleb(&compiler->in);
	do {
		step = vec_add(&making.steps);
		step->literal = read_literal(&making);
		if (*making.at)
			read_conversion(&making, step);
	} while (step->conversion && !compiler->in.failed);
	if (compiler->in.failed)
		vec_deinit(&making.steps);
	else
		compiler->tracepoint->steps = vec_move_to_arena(&making.steps, compiler->arena);
	compiler->tracepoint->step_count = making.steps.count;
	buffer_deinit(&making.literal);
}

/*
 * Where the value starts, if the literal's last word is the name with one sign, as in "name=" or "name=0x",
 * or if it ends in "name: " and perhaps the start of the value. Else 0.
 */
static size_t label_size_in(const struct print_step *step, bool is_first, const char *name)
{
	const char *literal = (const char *)step->literal.data, *word = strrchr(literal, ' ');
	bool is_spaced = word && word > literal && word[-1] == ':';
	size_t length = strlen(name);

	if (is_spaced)
		word = memrchr(literal, ' ', (size_t)(word - literal));
	if (!word && !is_first)
		return 0;
	word = word ? word + 1 : literal;
	if (strncmp(word, name, length) != 0 || !word[length] || !strchr("=:", word[length]))
		return 0;
	return (size_t)(word - literal) + length + 1 + (is_spaced && word[length + 1] == ' ');
}

static void find_steps_of(struct tracepoint_field *field, const struct tracepoint *tracepoint)
{
	array_for_each (step, tracepoint->steps, tracepoint->step_count) {
		if (field->labelled && !field->labelled_end &&
		    (!step->conversion || memchr(step->literal.data, ' ', step->literal.size)))
			field->labelled_end = step;
		if (!step->conversion)
			break;
		const struct expression *value = without_casts(step->value);
		if (!field->own_step && value->kind == EXPRESSION_FIELD && value->field == field)
			field->own_step = step;
		if (!field->labelled &&
		    (field->label_size = label_size_in(step, step == tracepoint->steps, field->name)))
			field->labelled = step;
	}
}

const struct tracepoint *tracepoint_compile(struct span description, const char *system,
					    struct tracing_kernel *kernel, struct arena *arena)
{
	struct tracepoint *tracepoint = arena_new(arena, struct tracepoint);
	struct format_compiler compiler = { reader_of(description, HOST_IS_BIG_ENDIAN), tracepoint, arena };

	tracepoint->kernel = kernel;
	tracepoint->name = arena_printf(arena, "%s:%s", system, reader_string(&compiler.in));
	tracepoint->name_hash = text_hash(tracepoint->name);
	struct tracepoint_field *fields = compile_fields(&compiler);
	if (compiler.in.failed)
		return NULL;
	if (reader_uleb(&compiler.in))
		compile_steps(&compiler);
	array_for_each (field, fields, tracepoint->field_count)
		find_steps_of(field, tracepoint);
	return tracepoint;
}
