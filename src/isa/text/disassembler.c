#include "isa/text/disassembler.h"

#include "base/reader.h"
#include "base/text.h"
#include "base/threads/parallel.h"
#include "isa/text/backend.h"

static const struct backend *const backends[] = { &backend_builtin, &backend_llvm, &backend_capstone,
						  &backend_objdump };

struct preference {
	const struct backend *backend;
	bool was_named; /* by the user, who is then told if it cannot be used */
	bool was_loaded;
	struct error *load_error;
	void *library;
};

struct disassembler {
	struct preference choices[ARRAY_SIZE(backends)];
	size_t choice_count;
	struct text_settings settings;
	pthread_mutex_t lock;
	struct warnings *warnings;
	struct text_memory memories[MAX_THREADS];
};

static void choose(struct disassembler *disassembler, const struct backend *backend, bool was_named)
{
	for (size_t i = 0; i < disassembler->choice_count; i++)
		if (disassembler->choices[i].backend == backend)
			return;
	disassembler->choices[disassembler->choice_count++] =
		(struct preference){ .backend = backend, .was_named = was_named };
}

static struct error *read_order(struct disassembler *disassembler, const char *order)
{
	for (size_t length;; order += length + 1) {
		size_t i = 0;

		length = strcspn(order, ",");
		while (i < ARRAY_SIZE(backends) &&
		       !(strlen(backends[i]->name) == length && text_starts_with(order, backends[i]->name)))
			i++;
		if (i == ARRAY_SIZE(backends))
			return error_usage("unknown disassembler '%.*s'; --disassembler takes a list of "
					   "builtin, llvm, capstone and objdump",
					   (int)length, order);
		choose(disassembler, backends[i], true);
		if (!order[length])
			return NULL;
	}
}

/* Any style but the two syntaxes is objdump's, and no other back end may then stand in for it. */
static struct error *read_style(struct disassembler *disassembler, const char *style)
{
	disassembler->settings.intel = text_equal(style, "intel");
	if (disassembler->settings.intel || text_equal(style, "att"))
		return NULL;
	disassembler->settings.objdump_options = style;
	for (size_t i = 0; i < disassembler->choice_count; i++) {
		if (disassembler->choices[i].backend == &backend_objdump &&
		    disassembler->choices[i].was_named) {
			disassembler->choices[0] = disassembler->choices[i];
			disassembler->choice_count = 1;
			return NULL;
		}
	}
	return error_usage("unknown disassembler style '%s'; -M takes att or intel, or with "
			   "--disassembler=objdump any option of objdump's",
			   style);
}

static struct error *read_options(struct disassembler *disassembler,
				  const struct disassembler_options *options)
{
	if (options->order) {
		struct error *error = read_order(disassembler, options->order);

		if (error)
			return error;
	} else {
		if (options->objdump)
			choose(disassembler, &backend_objdump, true);
		for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
			choose(disassembler, backends[i], false);
	}
	return options->style ? read_style(disassembler, options->style) : NULL;
}

struct error *disassembler_create(const struct disassembler_options *options, struct warnings *warnings,
				  struct disassembler **disassembler)
{
	struct disassembler *made = xcalloc(1, sizeof *made);

	made->settings = (struct text_settings){ .objdump = options->objdump, .lock = &made->lock };
	made->warnings = warnings;

	struct error *error = read_options(made, options);
	if (error)
		disassembler_destroy(made);
	*disassembler = error ? NULL : made;
	return error;
}

/* Libraries stay loaded: unloading LLVM takes time, and the program is about to end. */
void disassembler_destroy(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	for (size_t i = 0; i < disassembler->choice_count; i++) {
		error_destroy(disassembler->choices[i].load_error);
		free(disassembler->choices[i].library);
	}
	for (size_t i = 0; i < MAX_THREADS; i++) {
		table_deinit(&disassembler->memories[i].texts);
		arena_deinit(&disassembler->memories[i].arena);
	}
	free(disassembler);
}

bool disassembler_starts_at_once(const struct disassembler *disassembler, const struct isa *isa)
{
	return disassembler->choices->backend == &backend_builtin && isa->spelling->is_x86;
}

/* Returns whether the back end knows the encoding. */
static bool ask(struct disassembler *disassembler, struct preference *choice, struct text_job *job)
{
	pthread_mutex_lock(&disassembler->lock);
	if (!choice->was_loaded && choice->backend->load)
		choice->load_error = choice->backend->load(&choice->library);
	choice->was_loaded = true;
	pthread_mutex_unlock(&disassembler->lock);

	job->library = choice->library;
	struct error *error = choice->load_error ? error_create("%s", choice->load_error->message)
						 : choice->backend->spell(job);
	bool knows = !error;
	if (error && choice->was_named && choice->backend != &backend_builtin)
		warnings_add(disassembler->warnings,
			     "the %s disassembler is of no use for %s code: %s; install it, or name another "
			     "with --disassembler",
			     choice->backend->name, job->runs->isa->name, error->message);
	error_destroy(error);
	return knows;
}

typedef VEC(struct text_run) run_list;

/* Adds the parts of `whole` that are instructions of its encoding and still lack text. */
static void add_runs(run_list *list, const struct text_run *whole)
{
	unsigned wanted = whole->spelling == whole->isa->spelling ? 0 : INSN_SECOND_SET;

	for (size_t first = 0, end = 0; first < whole->count; first = ++end) {
		while (end < whole->count && !whole->texts[end].mnemonic &&
		       (whole->insns[end].flags & (INSN_INVALID | INSN_SECOND_SET)) == wanted)
			end++;
		if (end == first)
			continue;
		struct span code = { run_code_at(whole, first).data,
				     insn_end(&whole->insns[end - 1]) - whole->insns[first].address };
		vec_push(list, (struct text_run){ whole->isa, whole->spelling, code, whole->insns + first,
						  end - first, whole->texts + first });
	}
}

/* Offers the runs, which it uses up, to one back end after another. */
static void spell_runs(struct disassembler *disassembler, run_list list, struct text_job job)
{
	bool was_complete = false;

	for (size_t i = 0; i < disassembler->choice_count && list.count; i++) {
		struct preference *choice = &disassembler->choices[i];
		run_list left = { 0 };

		job.runs = list.items;
		job.count = list.count;
		was_complete |= ask(disassembler, choice, &job) && choice->backend->is_complete;
		vec_for_each (run, &list)
			add_runs(&left, run);
		vec_deinit(&list);
		list = left;
	}
	if (list.count && !was_complete)
		warnings_add(disassembler->warnings,
			     "some %s instructions are shown as bytes, since no disassembler in use knows "
			     "them; install LLVM or an objdump for them (on Debian, libllvm19 or "
			     "binutils-multiarch), and do not leave it out of --disassembler",
			     list.items->isa->name);
	vec_deinit(&list);
}

static void spell_encoding(struct disassembler *disassembler, const struct isa *isa,
			   const struct isa_syntax *spelling, const struct text_request *requests,
			   size_t count, struct text_job job)
{
	run_list list = { 0 };

	for (const struct text_request *request = requests; spelling && request < requests + count; request++)
		if (request->isa == isa)
			add_runs(&list, &(struct text_run){ isa, spelling, request->code, request->insns,
							    request->count, request->texts });
	spell_runs(disassembler, list, job);
}

/* Words are shown as numbers where code is made of them, and anything else byte by byte. */
static struct insn_text raw_text(const struct text_request *request, const struct insn *insn,
				 struct arena *arena)
{
	const struct isa *isa = request->isa;
	struct span bytes = { request->code.data + (insn->address - request->insns->address), insn->length };
	struct reader in =
		reader_of(bytes, insn->flags & INSN_DATA ? isa->big_endian : isa->spelling->big_endian);
	struct buffer text = { 0 };

	if (insn->length == 4 && (isa->alignment == 4 || (insn->flags & INSN_DATA)))
		return (struct insn_text){ ".long", arena_printf(arena, "0x%x", reader_u32(&in)) };
	buffer_text(&text, "0x");
	buffer_bytes(&text, bytes, ",0x");
	return (struct insn_text){ ".byte", buffer_move_to_arena(&text, arena) };
}

static bool is_first_of_its_isa(const struct text_request *requests, size_t index)
{
	for (size_t i = index; i-- > 0;)
		if (requests[i].isa == requests[index].isa)
			return false;
	return true;
}

void disassembler_format(struct disassembler *disassembler, unsigned worker,
			 const struct text_request *requests, size_t count, struct arena *arena)
{
	struct text_job job = { .settings = &disassembler->settings,
				.arena = arena,
				.memory = &disassembler->memories[worker] };

	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < requests[i].count; at++)
			requests[i].texts[at].mnemonic = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct text_request *request = &requests[i];

		if (is_first_of_its_isa(requests, i)) {
			spell_encoding(disassembler, request->isa, request->isa->spelling, request, count - i,
				       job);
			spell_encoding(disassembler, request->isa, request->isa->second_spelling, request,
				       count - i, job);
		}
		for (size_t at = 0; at < request->count; at++)
			if (!request->texts[at].mnemonic)
				request->texts[at] = raw_text(request, &request->insns[at], arena);
	}
}
