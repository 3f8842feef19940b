#include "analysis/causes/owners.h"

#include "analysis/causes/routines.h"
#include "base/patterns.h"
#include "code/flow/callees.h"
#include "code/function_model.h"
#include "code/symbol_names.h"

struct known_owner {
	struct owner_key {
		const struct image *image;
		uint64_t address;
		const struct symbol *inner; /* for a tail call that may lie between; else NULL */
	} key;
	struct own_code own;
};

void owners_init(struct owners *owners, const struct code_store *code)
{
	*owners = (struct owners){ code, .known = TABLE_OF(struct known_owner, key) };
	calls_init(&owners->calls);
}

void owners_deinit(struct owners *owners)
{
	table_deinit(&owners->known);
	calls_deinit(&owners->calls);
}

static bool is_named_as_library(const struct symbol *symbol)
{
	static const char *const names[] = { "_start",	 "__*",	      "_ZNSt*",
					     "_ZNKSt*",	 "_ZSt*",     "_ZN9__gnu_cxx*",
					     "_ZN3std*", "_ZN4core*", "_ZN5alloc*",
					     "runtime.*" };

	return symbol && (symbol->is_plt || text_matches_any(symbol->raw_name, names, ARRAY_SIZE(names)));
}

/* Code that the compiler made up has no line, and belongs with the code before it. */
static uint32_t line_before(struct debuginfo *debuginfo, struct resolved_address at,
			    const struct source_file *file)
{
	enum { FURTHEST = 64 };

	for (uint64_t back = 1; at.symbol && back <= MIN(at.address - at.symbol->start, FURTHEST); back++) {
		struct source_location before = debuginfo_line_at(debuginfo, at.address - back);

		if (before.file == file && before.line)
			return before.line;
	}
	return 0;
}

static struct own_code find_owner(struct resolved_address at)
{
	struct own_code own = { at, .rank = RANK_RUNTIME };

	if (request_is_runtime(&at.image->request) && !binary_search_of(at.image->binary)->own_path_count)
		return own;
	struct debuginfo *debuginfo = image_debuginfo(at.image);

	if (debuginfo) {
		own.line = debuginfo_line_at(debuginfo, at.address);
		own.frame = debuginfo_frame_at(debuginfo, at.address);
	}
	for (; own.frame && own.frame->caller &&
	       (file_is_foreign(own.line.file) || !own.line.line || routine_wrapped_by(own.frame->name));
	     own.frame = own.frame->caller)
		own.line = own.frame->call;
	if (own.line.file && !own.line.line)
		own.line.line = line_before(debuginfo, at, own.line.file);
	own.rank = source_rank(at.image, own.line.file);
	if (!own.line.file && is_named_as_library(at.symbol))
		own.rank = MIN(own.rank, RANK_HEADER);
	return own;
}

struct own_code owners_at(struct owners *owners, struct resolved_address at)
{
	struct owner_key key = { at.image, at.address, NULL };
	bool is_new;
	struct known_owner *known = table_insert(&owners->known, &key, &is_new);

	if (is_new)
		known->own = find_owner(at);
	return known->own;
}

/* Whether a jump may be the one that led to `inner`, which is in another function. */
static bool may_lead_to(const struct function_model *model, uint32_t index, struct resolved_address inner)
{
	const struct insn *jump = &model->function.insns[index];
	const struct symbol *target = callee_symbol(model->function.image, jump);

	if (jump->flow != FLOW_JUMP || graph_table_of(&model->graph, index) ||
	    (insn_has_target(jump) && function_insn_at(&model->function, jump->target) != NO_INDEX))
		return false;
	const char *name = callee_name(model->function.image, jump);
	enum routine_kind sampled = routine_kind_of(inner.symbol ? inner.symbol->raw_name : NULL);

	if (target && !target->is_plt)
		return inner.image == model->function.image &&
		       function_key_of(inner.image, inner.symbol).symbol == target;
	return !name || routine_kind_of(name) == sampled;
}

/*
 * A function that ends in a jump to another is on no stack. If the call at `own` leads to one of the user's
 * that is not `inner`'s, the line that asked is that of such a jump.
 */
static struct own_code find_tail_call(struct owners *owners, struct own_code own,
				      struct resolved_address inner)
{
	struct arena scratch = { 0 };
	struct own_code found = { 0 };
	const struct symbol *callee = calls_ending_at(&owners->calls, own.at).callee;

	if (!callee || callee->is_plt || routine_wrapped_by(callee->raw_name) ||
	    callee == function_key_of(inner.image, inner.symbol).symbol)
		return own;
	const struct function_model *model = code_function(owners->code, own.at.image, callee, &scratch);
	bool is_clear = true;

	for (uint32_t i = 0; model && i < model->function.insn_count; i++) {
		uint64_t address = model->function.insns[i].address;

		if (!may_lead_to(model, i, inner))
			continue;
		struct own_code here =
			owners_at(owners, (struct resolved_address){
						  own.at.image,
						  binary_symbol_at(own.at.image->binary, address), address });
		is_clear &= !found.at.image ||
			    (found.line.file == here.line.file && found.line.line == here.line.line);
		found = here;
	}
	arena_deinit(&scratch);
	return found.at.image && is_clear && found.rank >= own.rank ? found : own;
}

static struct own_code through_tail_call(struct owners *owners, struct own_code own,
					 struct resolved_address inner)
{
	struct owner_key key = { own.at.image, own.at.address, inner.symbol };
	const struct known_owner *known = inner.symbol ? table_find(&owners->known, &key) : NULL;

	if (known || !inner.symbol)
		return known ? known->own : own;
	own = find_tail_call(owners, own, inner);
	return ((struct known_owner *)table_insert(&owners->known, &key, NULL))->own = own;
}

/* Code without frame pointers leaves garbage in a chain, which hardly ever follows a call. */
uint32_t owners_trusted_frame(struct owners *owners, const struct stack *stack, uint32_t index)
{
	if (index >= stack->depth || stack->frames[index].module != MODULE_UNKNOWN)
		return MIN(index, stack->depth);
	if (++index == stack->depth || stack->frames[index].module == MODULE_UNKNOWN)
		return stack->depth;
	struct resolved_address at = code_resolve(owners->code, stack->frames[index]);

	return !stack->frames[index].is_return || calls_ending_at(&owners->calls, at).kind >= CALL_DIRECT
		       ? index
		       : stack->depth;
}

struct own_code owners_of_stack(struct owners *owners, const struct stack *stack, uint32_t first,
				uint32_t *found)
{
	struct own_code best = { .rank = RANK_RUNTIME };

	*found = first;
	for (uint32_t i = first;
	     best.rank != RANK_OWN && (i = owners_trusted_frame(owners, stack, i)) < stack->depth; i++) {
		struct own_code own = owners_at(owners, code_resolve(owners->code, stack->frames[i]));

		if (!best.at.image || own.rank > best.rank) {
			best = own;
			*found = i;
		}
	}
	if (best.rank < RANK_INSTALLED || !*found || !stack->frames[*found].is_return)
		return best;
	return through_tail_call(owners, best, code_resolve(owners->code, stack->frames[*found - 1]));
}

bool resolved_answers_to(struct resolved_address at, const char *name)
{
	struct debuginfo *debuginfo = image_debuginfo(at.image);

	for (const struct frame *frame = debuginfo ? debuginfo_frame_at(debuginfo, at.address) : NULL; frame;
	     frame = frame->caller)
		if (frame_answers_to(frame, name))
			return true;
	return at.symbol && symbol_answers_to(at.image, function_key_of(at.image, at.symbol).symbol, name);
}
