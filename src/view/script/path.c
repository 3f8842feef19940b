#include "view/script/path.h"

#include "perfdata/records/burst.h"

/* In bytes. Both are perf's limits. */
enum { LONGEST_STRETCH = 16 << 10, ASTRAY_LENGTH = 128 };

static struct stretch stretch_between(uint64_t first, uint64_t last, enum stretch_kind kind, uint32_t branch,
				      struct locator *locator)
{
	return (struct stretch){ first, last, locator_code(locator, first, MODE_UNKNOWN), kind, branch };
}

static bool changes_mode(const struct stretch *stretch, struct locator *locator)
{
	return locator_code(locator, stretch->last, MODE_UNKNOWN).mode != stretch->ip.mode;
}

static bool can_be_straight(const struct stretch *stretch, struct locator *locator)
{
	uint64_t length = stretch->last - stretch->first;
	struct code_address end = locator_code(locator, stretch->last, MODE_UNKNOWN);

	return length < LONGEST_STRETCH && end.module != MODULE_UNKNOWN && end.module == stretch->ip.module &&
	       end.offset == stretch->ip.offset + length;
}

static void add_run(struct path *path, const struct stretch *run, struct locator *locator)
{
	if (can_be_straight(run, locator))
		vec_push(&path->stretches, *run);
	else
		path->left_out += run->last != 0; /* hardware fills the unused records with zeros */
}

static void add_tail(struct path *path, const struct sample *sample, struct locator *locator)
{
	struct branch newest = sample_branch(sample, 0);
	struct stretch tail = stretch_between(newest.to, sample->ip, STRETCH_TAIL, 0, locator);

	if (newest.from == sample->ip || newest.aborted)
		return;
	if (tail.last < tail.first && tail.ip.module != MODULE_UNKNOWN && !changes_mode(&tail, locator)) {
		tail.kind = STRETCH_ASTRAY;
		tail.last = tail.first + ASTRAY_LENGTH;
	} else if (!can_be_straight(&tail, locator)) {
		tail = stretch_at(sample->ip, locator_code(locator, sample->ip, sample->mode));
	}
	vec_push(&path->stretches, tail);
}

/* A burst's own address is the first that it did not reach. */
static void add_burst_tail(struct path *path, uint64_t first, const struct sample *sample,
			   struct locator *locator)
{
	struct stretch tail = stretch_between(first, sample->ip - 1, STRETCH_TAIL, 0, locator);

	if (first != sample->ip)
		add_run(path, &tail, locator);
}

void path_plan(struct path *path, const struct sample *sample, unsigned max_runs, struct locator *locator)
{
	uint32_t count = sample_branch_count(sample);
	struct burst_reader burst;
	bool has_head = sample->event->is_traced && burst_open(&burst, sample->raw);
	bool has_start = has_head && (!max_runs || count <= max_runs);

	path->unread_bursts += sample->event->is_traced && !has_head;
	path->stretches.count = 0;
	if (!count && has_start)
		add_burst_tail(path, burst.head.start, sample, locator);
	if (!count)
		return;
	uint32_t next = max_runs ? MIN(count - 1, max_runs) : count - 1;
	uint64_t oldest = sample_branch(sample, next).from;
	struct stretch run = has_start ? stretch_between(burst.head.start, oldest, STRETCH_RUN, next, locator)
				       : stretch_between(oldest, oldest, STRETCH_OLDEST, next, locator);

	add_run(path, &run, locator);
	while (next--) {
		run = stretch_between(sample_branch(sample, next + 1).to, sample_branch(sample, next).from,
				      STRETCH_RUN, next, locator);
		/* When only user code is recorded, a return from the kernel interrupts a run that goes on. */
		if (next && changes_mode(&run, locator)) {
			run.branch = --next;
			run.last = sample_branch(sample, next).from;
		}
		add_run(path, &run, locator);
	}
	if (sample->event->is_traced)
		add_burst_tail(path, sample_branch(sample, 0).to, sample, locator);
	else
		add_tail(path, sample, locator);
}

static bool always_branches(const struct insn *insn)
{
	return (insn->flow == FLOW_JUMP || insn->flow == FLOW_CALL || insn->flow == FLOW_RETURN) &&
	       !(insn->flags & INSN_CONDITIONAL);
}

void steps_decode(struct steps *steps, const struct stretch *stretch, struct code_store *code)
{
	struct resolved_address resolved = code_resolve(code, stretch->ip);
	struct insn_walk walk = { resolved.image->isa, resolved.image->binary,
				  binary_bytes(resolved.image->binary, resolved.address), resolved.address,
				  0 };
	uint64_t length = stretch->last - stretch->first;
	bool is_tail = stretch->kind >= STRETCH_TAIL;

	steps->image = resolved.image;
	steps->bias = stretch->first - resolved.address;
	steps->code = walk.code;
	steps->insns.count = 0;
	steps->texts = NULL;
	steps->ending = is_tail ? STEPS_ARRIVE : STEPS_MISS_BRANCH;
	while (walk.isa && walk.code.size && walk.address - resolved.address <= length) {
		struct insn *insn = vec_add(&steps->insns);

		insn_walk_next(&walk, insn);
		if (insn->address - resolved.address == length)
			steps->ending = STEPS_ARRIVE;
		else if (is_tail && always_branches(insn))
			steps->ending = STEPS_LEAVE;
		if (steps->ending == STEPS_LEAVE || insn->flags & INSN_INVALID)
			break;
	}
}

void steps_disassemble(struct steps *steps, struct disassembler *disassembler, unsigned worker)
{
	arena_reset(&steps->arena);
	struct text_request request = {
		.isa = steps->image->isa,
		.code = steps->code,
		.insns = steps->insns.items,
		.count = steps->insns.count,
		.texts = arena_array(&steps->arena, struct insn_text, steps->insns.count),
	};

	disassembler_format(disassembler, worker, &request, 1, &steps->arena);
	steps->texts = request.texts;
}

void steps_deinit(struct steps *steps)
{
	vec_deinit(&steps->insns);
	arena_deinit(&steps->arena);
}
