#include "binary/demangle.h"

/* The guard keeps out libiberty.h, which demangle.h does not need and which has an xmalloc() of its own. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "base/text.h"

/* A few hundred bytes of back-references can spell out gigabytes. */
enum { LONGEST_NAME = 1 << 16 };

struct output {
	struct buffer text;
	jmp_buf too_long;
};

static void collect(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	if (output->text.size + length > LONGEST_NAME)
		longjmp(output->too_long, 1);
	buffer_add(&output->text, piece, length);
}

/* Rust's older scheme is a subset of C++'s, so Rust is asked first. */
static bool spell_out(const char *name, bool in_full, struct output *output)
{
	if (setjmp(output->too_long))
		return false;
	if (rust_demangle_callback(name, in_full ? DMGL_VERBOSE : DMGL_NO_OPTS, collect, output))
		return true;
	output->text.size = 0;
	return cplus_demangle_v3_callback(name, in_full ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS, collect,
					  output);
}

char *demangle(const char *name, bool in_full)
{
	/* Anything else would be taken for a type: "i" for "int". */
	if (!text_starts_with(name, "_Z") && !text_starts_with(name, "_R"))
		return NULL;

	const char *version = strchrnul(name, '@');
	char *bare = xstrndup(name, (size_t)(version - name));
	struct output output = { 0 };

	if (!spell_out(bare, in_full, &output)) {
		buffer_deinit(&output.text);
	} else {
		if (!in_full && strstr(bare, ".cold"))
			buffer_text(&output.text, ".cold");
		buffer_text(&output.text, version);
		buffer_string(&output.text);
	}
	free(bare);
	return output.text.data;
}
