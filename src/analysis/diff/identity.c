#include "analysis/diff/identity.h"

#include "base/text.h"

/* Ends each piece; no name holds it. */
enum { PIECE_END = '\x1f' };

static struct matching *matching_of(const struct identity *identity)
{
	assert(identity->side); /* the baseline has none */
	return &identity->comparison->sides[identity->side].matching;
}

void identity_add_text(struct identity *identity, const char *text)
{
	buffer_text(&identity->text, text);
	buffer_char(&identity->text, PIECE_END);
}

void identity_add_number(struct identity *identity, uint64_t number)
{
	buffer_hex(&identity->text, number, 0);
	buffer_char(&identity->text, PIECE_END);
}

/* The baseline's, if it has one. */
static struct image *first_image(const struct identity *identity, struct image *image)
{
	struct image *old =
		identity->side ? image_pairs_of_new(&matching_of(identity)->images, image).old : NULL;

	return old ? old : image;
}

/* Generated code is named after its process, which is another in each run. */
void identity_add_binary(struct identity *identity, const struct code_location *location)
{
	const struct image *image = first_image(identity, location->resolved.image);
	enum binary_kind kind = image->request.kind;

	identity_add_text(identity, kind == BINARY_FILE				     ? image->request.path
				    : kind == BINARY_ANONYMOUS || kind == BINARY_JIT ? "[generated]"
										     : image->name);
}

bool identity_is_lumped(const struct identity *identity, const struct code_location *location)
{
	const struct comparison *comparison = identity->comparison;
	const struct image *first = first_image(identity, location->resolved.image);
	bool is_named = location->resolved.symbol && !location->resolved.symbol->is_nameless;

	if (identity->keeps_parts)
		return false;
	for (uint32_t i = 1; i < comparison->side_count; i++) {
		struct old_image old = image_pairs_of_old(&comparison->sides[i].matching.images, first);

		if (old.differs_in_names || (!is_named && old.was_rebuilt))
			return true;
	}
	return !location->resolved.symbol && !first->symbol_count;
}

void identity_add_function(struct identity *identity, const struct code_location *location)
{
	struct image *image = location->resolved.image;
	const struct symbol *symbol = location->resolved.symbol;

	identity_add_binary(identity, location);
	if (identity_is_lumped(identity, location))
		return;
	if (!symbol || symbol->is_nameless) {
		identity_add_number(identity, symbol ? symbol->start : location->resolved.address);
		return;
	}
	if (!identity->keeps_parts)
		symbol = function_key_of(image, symbol).symbol;
	const struct symbol *old =
		identity->side ? matching_symbol(matching_of(identity), image, symbol) : NULL;
	if (old) {
		image = first_image(identity, image);
		symbol = old;
	}
	if (identity->keeps_parts)
		identity_add_text(identity, symbol->raw_name);
	symbol_stem(&identity->text, image, symbol);
	identity_add_text(identity, "");
	identity_add_text(identity,
			  symbol_matcher_source_file(&identity->comparison->matcher, image, symbol));
}

void identity_add_address(struct identity *identity, const struct code_location *location)
{
	struct resolved_address old = identity->side
					      ? matching_address(matching_of(identity), location->resolved)
					      : location->resolved;

	identity_add_binary(identity, location);
	if (identity_is_lumped(identity, location))
		return;
	identity_add_number(identity, old.image ? 0 : identity->side);
	identity_add_number(identity, old.image ? old.address : location->resolved.address);
}

void identity_add_file(struct identity *identity, const struct code_location *location)
{
	const char *path = location->line.file ? location->line.file->path : "";

	identity_add_text(identity,
			  identity->side ? line_map_file(&matching_of(identity)->lines, path) : path);
}

void identity_add_line(struct identity *identity, const struct code_location *location)
{
	if (!location->line.file) {
		identity_add_address(identity, location);
		return;
	}
	struct line line = { location->line.file->path, location->line.line };
	struct line old =
		identity->side ? line_map_line(&matching_of(identity)->lines, line) : (struct line){ 0 };

	if (old.path)
		line = old;
	identity_add_text(identity, line.path);
	identity_add_number(identity, old.path ? 0 : identity->side);
	identity_add_number(identity, line.number);
}

void identity_add_definition(struct identity *identity, struct source_location place, bool is_exact)
{
	struct line line = { place.file ? place.file->path : "", place.line };

	if (identity->side)
		line = line_map_shifted(&matching_of(identity)->lines, line);
	identity_add_text(identity, is_exact ? line.path : path_base(line.path));
	identity_add_number(identity, is_exact ? line.number : 0);
}

uint64_t identity_take(struct identity *identity, struct names *known)
{
	const char *text = names_intern(known, buffer_string(&identity->text));

	identity->text.size = 0;
	return (uintptr_t)text;
}
