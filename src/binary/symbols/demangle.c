#include "binary/symbols/demangle.h"

/* The guard keeps out libiberty.h, which demangle.h does not need and which has an xmalloc() of its own. */
#define LIBIBERTY_H
#include <ctype.h>
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"
#include "binary/symbols/demangle_llvm.h"

/* A few hundred bytes of back-references can spell out gigabytes. */
enum { LONGEST_NAME = 1 << 16 };

struct demangled {
	struct buffer text;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t length, void *context)
{
	struct demangled *output = context;

	if (output->text.size + length > LONGEST_NAME)
		longjmp(output->too_long, 1);
	buffer_add(&output->text, piece, length);
}

/* Rust's older scheme is a subset of C++'s, so Rust is asked first. */
static bool spell_out(const char *name, bool in_full, struct demangled *output)
{
	if (setjmp(output->too_long))
		return false;
	if (rust_demangle_callback(name, in_full ? DMGL_VERBOSE : DMGL_NO_OPTS, collect, output))
		return true;
	output->text.size = 0;
	return cplus_demangle_v3_callback(name, in_full ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS, collect,
					  output);
}

/* Takes `text`, which may be NULL, and adds the suffix of `name` as libiberty does for C++. */
static char *with_clone_suffix(char *text, const char *name)
{
	const char *suffix = strchr(name, '.');

	if (!text || !suffix)
		return text;
	char *whole = xasprintf("%s [clone %s]", text, suffix);
	free(text);
	return whole;
}

/* libiberty goes first, since its spelling is the one that perf and binutils show. */
static char *demangle_cxx_or_rust(const char *name, bool in_full)
{
	struct demangled output = { 0 };

	if (spell_out(name, in_full, &output))
		return buffer_release(&output.text);
	buffer_deinit(&output.text);
	char *text = mangling_of(name) == MANGLING_ITANIUM ? demangle_with_llvm(name, in_full) : NULL;
	return in_full ? with_clone_suffix(text, name) : text;
}

/*
 * The D demangler cannot be stopped, so a name is measured first. "Q" and a distance, in letters of base 26,
 * refer back to an identifier or to a type, which is no longer than all that lies between.
 */
static bool is_d_name_bounded(const char *name)
{
	enum { LONGEST_MANGLED = 4096, LARGEST_BOUND = 1 << 25 };
	size_t length = strlen(name), *before = xcalloc(length + 1, sizeof *before), at = 0;

	for (; at < length && length <= LONGEST_MANGLED && before[at] < LARGEST_BOUND; at++) {
		const char *digit = name + at + 1;
		size_t distance = 0;

		before[at + 1] = before[at] + 1;
		if (name[at] != 'Q')
			continue;
		for (; isupper((unsigned char)*digit) && distance <= at; digit++)
			distance = 26 * distance + (size_t)(*digit - 'A');
		distance = 26 * distance + (size_t)(*digit - 'a');
		if (islower((unsigned char)*digit) && distance <= at &&
		    !isdigit((unsigned char)name[at - distance]))
			before[at + 1] += before[at] - before[at - distance];
	}
	free(before);
	return at == length;
}

/* Cuts "a.b(int).c(char) const" to "a.b(int).c". */
static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');

	if (!at || strchr(at, '.'))
		return;
	for (unsigned depth = 1; depth && at > name;) {
		at--;
		depth += (*at == ')') - (*at == '(');
	}
	if (at > name && at[-1] != '!')
		*at = '\0';
}

/* libiberty knows a parameter's `scope return` ("MNk"), and not the newer `return scope`. Changes `name`. */
static char *spell_d(char *name)
{
	if (!is_d_name_bounded(name))
		return NULL;
	char *text = dlang_demangle(name, DMGL_DLANG), *marks = text ? NULL : strstr(name, "NkM");

	if (!marks)
		return text;
	for (; marks; marks = strstr(marks + strlen("MNk"), "NkM"))
		memcpy(marks, (char[]){ 'M', 'N', 'k' }, strlen("MNk"));
	return dlang_demangle(name, DMGL_DLANG);
}

/* The length of the "_DTi16" before the name of the function that a thunk leads to; 0 if there is none. */
static size_t d_thunk_length(const char *name)
{
	size_t length = strlen("_DTi");

	return text_starts_with(name, "_DTi") && isdigit((unsigned char)name[length])
		       ? length + strspn(name + length, "0123456789")
		       : 0;
}

static char *demangle_d(const char *name, bool in_full)
{
	const char *suffix = strchrnul(name, '.'), *target = name + d_thunk_length(name);
	char *bare = xstrndup(target, (size_t)(suffix - target)), *text = spell_d(bare);

	free(bare);
	if (text && !in_full)
		drop_parameters(text);
	if (text && target > name) {
		char *thunk = xasprintf("thunk to %s", text);

		free(text);
		text = thunk;
	}
	return in_full ? with_clone_suffix(text, name) : text;
}

/*
 * Modules end in "__", "." or "$", by the compiler's version. A sign is "$" or "$$" and its code in hex; no
 * identifier starts with a digit.
 */
static char *demangle_ocaml(const char *name)
{
	struct buffer text = { 0 };

	for (const char *at = name + strlen("caml"); *at;) {
		const char *code = at + (at[0] == '$') + (at[0] == '$' && at[1] == '$');

		if (code > at && *code >= '2' && *code <= '7' && isxdigit((unsigned char)code[1])) {
			buffer_char(&text, (char)strtol((char[]){ code[0], code[1], '\0' }, NULL, 16));
			at = code + 2;
		} else if (*at == '$' || text_starts_with(at, "__")) {
			buffer_char(&text, '.');
			at += *at == '$' ? 1 : 2;
		} else {
			buffer_char(&text, *at++);
		}
	}
	return buffer_release(&text);
}

/* A C++ demangler would take anything else for a type: "i" for "int". */
enum mangling mangling_of(const char *name)
{
	if (text_starts_with(name, "_Z"))
		return MANGLING_ITANIUM;
	if (text_starts_with(name, "_R"))
		return MANGLING_RUST;
	if (text_starts_with(name, "_D") &&
	    (isdigit((unsigned char)name[2]) || text_starts_with(name, "_Dmain") || d_thunk_length(name)))
		return MANGLING_D;
	if (text_starts_with(name, "caml") && isupper((unsigned char)name[strlen("caml")]) &&
	    (strstr(name, "__") || strpbrk(name, ".$")))
		return MANGLING_OCAML;
	return MANGLING_NONE;
}

char *demangle(const char *name, bool in_full)
{
	enum mangling mangling = mangling_of(name);

	if (mangling == MANGLING_NONE)
		return NULL;
	if (mangling == MANGLING_OCAML)
		return demangle_ocaml(name);

	const char *version = strchrnul(name, '@');
	char *bare = xstrndup(name, (size_t)(version - name));
	char *text = mangling == MANGLING_D ? demangle_d(bare, in_full) : demangle_cxx_or_rust(bare, in_full);
	const char *part = !in_full && strstr(bare, ".cold") ? ".cold" : "";
	bool fits = text && strlen(text) <= LONGEST_NAME;

	free(bare);
	if (fits && !*part && !*version)
		return text;
	char *whole = fits ? xasprintf("%s%s%s", text, part, version) : NULL;
	free(text);
	return whole;
}

char *demangle_as_title(const char *name)
{
	char *full = demangle(name, mangling_of(name) != MANGLING_RUST);

	if (!full || !strstr(full, "::h"))
		return full;
	/* Rust's older mangling is C++'s, with a hash as the last part of the name. */
	char *plain = demangle(name, false);
	bool has_hash =
		plain && text_starts_with(full, plain) && text_starts_with(full + strlen(plain), "::h");
	free(has_hash ? full : plain);
	return has_hash ? plain : full;
}
