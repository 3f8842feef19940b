#include "view/own_code.h"

#include "base/text.h"
#include "view/cell.h"

const char *own_code_source(struct sources *sources, struct own_code own, struct arena *arena)
{
	const struct source_text *text =
		sources && own.line.file && own.at.symbol
			? sources_open(sources, image_debuginfo(own.at.image), own.line.file, own.at.symbol)
			: NULL;
	struct span line = text ? without_indent(source_text_line(text, own.line.line)) : (struct span){ 0 };

	return line.size ? arena_strndup(arena, (const char *)line.data, line.size) : NULL;
}

const char *plain_function_name(struct resolved_address at, struct arena *arena)
{
	const char *name =
		at.symbol ? binary_symbol_name(at.image->binary, function_key_of(at.image, at.symbol).symbol)
			  : "[unknown]";
	static const char *const endings[] = { " [clone", ".isra.", ".part.", ".constprop.", ".lto_priv." };
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		const char *found = strstr(name, endings[i]);

		length = found ? MIN(length, (size_t)(found - name)) : length;
	}
	return arena_strndup(arena, name, length);
}

const char *own_code_function(struct own_code own, struct arena *arena)
{
	return own_code_is_inlined(own) ? own.frame->name : plain_function_name(own.at, arena);
}

void word_own_place(struct buffer *out, struct own_code own)
{
	if (own.line.file)
		buffer_printf(out, "%s:%u", path_base(own.line.file->path), own.line.line);
	else
		buffer_text(out, own.at.image->name);
}
