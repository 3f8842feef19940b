#include "isa/text/backend.h"

#include <ctype.h>
#include <dlfcn.h>

#include "base/text.h"

static bool starts_comment(const char *text)
{
	return text[0] == '<' || text_starts_with(text, "//") ||
	       (strchr("#@;!|", text[0]) && isspace((unsigned char)text[1]));
}

/* With single spaces, and with nothing that a terminal would act on. */
static char *tidy_copy(const char *line, struct arena *arena)
{
	char *copy = arena_alloc(arena, strlen(line) + 1, 1), *end = copy;

	for (bool after_space = true; *line && !(after_space && starts_comment(line)); line++) {
		if (after_space && end > copy && !isspace((unsigned char)*line))
			*end++ = ' ';
		after_space = isspace((unsigned char)*line);
		if (!after_space)
			*end++ = isgraph((unsigned char)*line) ? *line : '?';
	}
	return copy;
}

static bool is_x86_prefix(const char *word)
{
	static const char *const prefixes[] = { "lock ",    "rep",  "data16 ",	 "addr",      "rex",
						"notrack ", "bnd ", "xacquire ", "xrelease ", "cs ",
						"ds ",	    "es ",  "ss ",	 "fs ",	      "gs " };

	return text_any(text_starts_with, word, prefixes);
}

static struct insn_text split_line(char *line, const struct text_run *run, const struct insn *insn)
{
	char *operands = strchrnul(line, ' ');

	for (const char *word = line; run->spelling->is_x86 && *operands && is_x86_prefix(word);) {
		word = operands + 1;
		operands = strchrnul(word, ' ');
	}
	if (*operands)
		*operands++ = '\0';
	if (insn_has_target(insn)) {
		char *comma = strrchr(operands, ',');

		*(comma ? comma + 1 + (comma[1] == ' ') : operands) = '\0';
	}
	return (struct insn_text){ line, operands };
}

size_t run_offer(const struct text_run *run, size_t index, size_t length, const char *line,
		 struct arena *arena)
{
	const struct insn *insn = &run->insns[index];
	size_t units = run->spelling->length_unknown ? length / insn->length : 1;

	if (!length || length != units * insn->length || units > run->count - index)
		return 1;
	char *text = tidy_copy(line, arena);
	if (!text[0] || text[0] == '.' || strstr(text, "(bad)"))
		return 1;
	run->texts[index] = split_line(text, run, insn);
	if (run->spelling->amend)
		run->spelling->amend(&run->texts[index], insn, arena);
	for (size_t i = 1; i < units; i++)
		run->texts[index + i] = (struct insn_text){ "", "" };
	return units;
}

void *library_open(const char *file, const struct import *imports, void *functions)
{
	void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

	for (; handle && imports->name; imports++) {
		void *function = dlsym(handle, imports->name);

		if (!function) {
			dlclose(handle);
			return NULL;
		}
		memcpy((char *)functions + imports->offset, &function, sizeof function);
	}
	return handle;
}
