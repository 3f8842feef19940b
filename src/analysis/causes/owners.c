#include "analysis/causes/owners.h"

#include "analysis/ownership.h"
#include "base/patterns.h"

struct known_owner {
	struct owner_key {
		const struct image *image;
		uint64_t address;
	} key;
	struct own_code own;
};

void owners_init(struct owners *owners, const struct code_store *code)
{
	*owners = (struct owners){ code, TABLE_OF(struct known_owner, key) };
}

void owners_deinit(struct owners *owners)
{
	table_deinit(&owners->known);
}

static bool is_named_as_library(const struct symbol *symbol)
{
	static const char *const names[] = { "_start",	 "__*",	      "_ZNSt*",
					     "_ZNKSt*",	 "_ZSt*",     "_ZN9__gnu_cxx*",
					     "_ZN3std*", "_ZN4core*", "_ZN5alloc*",
					     "runtime.*" };

	return symbol && (symbol->is_plt || text_matches_any(symbol->raw_name, names, ARRAY_SIZE(names)));
}

static struct own_code find_owner(struct resolved_address at)
{
	struct own_code own = { at, .rank = RANK_RUNTIME };

	if (request_is_runtime(&at.image->request))
		return own;
	struct debuginfo *debuginfo = image_debuginfo(at.image);
	enum owner_rank rank = image_is_foreign(at.image) ? RANK_INSTALLED : RANK_OWN;

	if (debuginfo) {
		own.line = debuginfo_line_at(debuginfo, at.address);
		own.frame = debuginfo_frame_at(debuginfo, at.address);
	}
	for (; own.frame && own.frame->caller && (file_is_foreign(own.line.file) || !own.line.line);
	     own.frame = own.frame->caller)
		own.line = own.frame->call;
	/* Code that the compiler made up has no line, and belongs with the code before it. */
	for (uint64_t back = 1;
	     own.line.file && !own.line.line && at.symbol && back <= MIN(at.address - at.symbol->start, 64);
	     back++)
		own.line.line = debuginfo_line_at(debuginfo, at.address - back).file == own.line.file
					? debuginfo_line_at(debuginfo, at.address - back).line
					: 0;
	own.rank = (own.line.file ? file_is_foreign(own.line.file) : is_named_as_library(at.symbol))
			   ? RANK_HEADER
			   : rank;
	return own;
}

struct own_code owners_at(struct owners *owners, struct resolved_address at)
{
	struct owner_key key = { at.image, at.address };
	bool is_new;
	struct known_owner *known = table_insert(&owners->known, &key, &is_new);

	if (is_new)
		known->own = find_owner(at);
	return known->own;
}

struct own_code owners_of_stack(struct owners *owners, const struct stack *stack, uint32_t first,
				uint32_t *found)
{
	struct own_code best = { .rank = RANK_RUNTIME };

	*found = first;
	for (uint32_t i = first;
	     i < stack->depth && stack->frames[i].module != MODULE_UNKNOWN && best.rank != RANK_OWN; i++) {
		struct own_code own = owners_at(owners, code_resolve(owners->code, stack->frames[i]));

		if (!best.at.image || own.rank > best.rank) {
			best = own;
			*found = i;
		}
	}
	return best;
}
