#include "binary/symbols/source_names.h"

#include <ctype.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define LOWER_CASE_WORD "abcdefghijklmnopqrstuvwxyz_" DIGITS

/* Without a suffix such as ".isra.0", or a version. */
static size_t stem_length(const char *symbol)
{
	return strcspn(symbol, ".@");
}

static bool qualify(struct buffer *out, const char *scope, size_t scope_length, const char *name,
		    size_t length)
{
	out->size = 0;
	buffer_printf(out, "%.*s::%.*s", (int)scope_length, scope, (int)length, name);
	return scope_length && length;
}

/* "_QMmoduleFhostPprocedure": each name is in lower case, after a capital that says what it is. */
static bool flang_procedure(const char *symbol, struct buffer *out)
{
	const char *at = symbol + strlen("_Q");
	char kind = '\0';

	out->size = 0;
	while (*at && strchr("MSFP", *at)) {
		size_t length = strspn(at + 1, LOWER_CASE_WORD);

		kind = *at;
		buffer_printf(out, "%s%.*s", out->size ? "::" : "", (int)length, at + 1);
		at += 1 + length;
	}
	return kind == 'P' && !stem_length(at);
}

bool fortran_module_procedure(const char *symbol, struct buffer *out)
{
	static const char *const after_underscores[] = { "_MOD_", "_NMOD_" };
	static const char *const before_underscore[] = { "_mp_", "_MP_", "_IP_" };
	size_t length = stem_length(symbol);
	const char *mark;

	if (text_starts_with(symbol, "_Q"))
		return flang_procedure(symbol, out);
	for (size_t i = 0; text_starts_with(symbol, "__") && i < ARRAY_SIZE(after_underscores); i++) {
		if ((mark = strstr(symbol + 2, after_underscores[i]))) {
			const char *name = mark + strlen(after_underscores[i]);

			/* A submodule's name follows its module's, after a dot. */
			return qualify(out, symbol + 2, MIN((size_t)(mark - symbol), length) - 2, name,
				       stem_length(name));
		}
	}
	if (!length || symbol[length - 1] != '_')
		return false;
	const char *end = symbol + length - 1;
	for (size_t i = 0; i < ARRAY_SIZE(before_underscore); i++) {
		size_t skipped = strlen(before_underscore[i]);

		if ((mark = memmem(symbol, length - 1, before_underscore[i], skipped)))
			return qualify(out, symbol, (size_t)(mark - symbol), mark + skipped,
				       (size_t)(end - mark) - skipped);
	}
	mark = memchr(symbol, '$', length);
	return mark && qualify(out, mark + 1, (size_t)(end - mark - 1), symbol, (size_t)(mark - symbol));
}

/* Older compilers add two underscores to a name that has one in it. A contained procedure gets a number. */
bool fortran_external_procedure(const char *symbol, struct buffer *out)
{
	size_t stem = stem_length(symbol), length = stem;

	while (length && stem - length < 2 && symbol[length - 1] == '_')
		length--;
	out->size = 0;
	buffer_add(out, symbol, length);
	return isalpha((unsigned char)*symbol) &&
	       (length < stem || (symbol[stem] == '.' && isdigit((unsigned char)symbol[stem + 1])));
}

static const char *ada_operator(const char *word, size_t length)
{
	static const char *const operators[][2] = {
		{ "abs", "abs" },    { "and", "and" },	{ "mod", "mod" },    { "not", "not" },
		{ "or", "or" },	     { "rem", "rem" },	{ "xor", "xor" },    { "eq", "=" },
		{ "ne", "/=" },	     { "lt", "<" },	{ "le", "<=" },	     { "gt", ">" },
		{ "ge", ">=" },	     { "add", "+" },	{ "subtract", "-" }, { "concat", "&" },
		{ "multiply", "*" }, { "divide", "/" }, { "expon", "**" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (strlen(operators[i][0]) == length && memcmp(operators[i][0], word, length) == 0)
			return operators[i][1];
	return NULL;
}

/* Names are in lower case. Capitals after one mark a task's body and the like, and a number an overload. */
bool ada_subprogram(const char *symbol, struct buffer *out)
{
	bool is_unit = text_starts_with(symbol, "_ada_");
	const char *at = symbol + (is_unit ? strlen("_ada_") : 0), *end = at + strcspn(at, ".@$");

	out->size = 0;
	if (!islower((unsigned char)*at) || (!is_unit && !strstr(at, "__")))
		return false;
	for (const char *next; at < end; at = next + (next < end ? strlen("__") : 0)) {
		if (!(next = memmem(at, (size_t)(end - at), "__", strlen("__"))))
			next = end;
		const char *word = at + (*at == 'O');
		size_t length = MIN(strspn(word, LOWER_CASE_WORD), (size_t)(next - MIN(word, next)));
		const char *sign = word > at ? ada_operator(word, length) : NULL;

		if (sign)
			buffer_printf(out, ".\"%s\"", sign);
		else if (islower((unsigned char)*at))
			buffer_printf(out, "%s%.*s", out->size ? "." : "", (int)length, at);
	}
	return true;
}

size_t ocaml_name_length(const char *name)
{
	const char *last = strrchr(name, '_');

	return last && last[1] && !last[1 + strspn(last + 1, DIGITS)] ? (size_t)(last - name) : strlen(name);
}
