#include "record/deep/live_unwinder.h"

#include <sys/uio.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "code/unwind/walk.h"
#include "isa/elf/abi.h"
#include "record/deep/frame_search.h"
#include "record/ptrace/task.h"

#define PERCENT_WORTH_A_WARNING 1.0

enum {
	WINDOW_SIZE = 8192, /* of the stack, read at a time */
	SMALLEST_PAGE = 4096,
	LARGEST_VDSO = 1 << 16,
	FEW_STACKS = 5,
};

struct opened_image {
	struct image_identity {
		const char *path; /* interned */
		uint64_t inode, build;
	} key;
	struct image *image;
};

struct learned_code {
	struct image_offset {
		struct image *image;
		uint64_t offset, is_return;
	} key;
	struct walked_code code;
	struct resolved_address resolved;
};

struct live_unwinder {
	struct mappings *mappings;
	struct utsname machine;
	struct binary_search search;
	struct warnings unheard; /* whoever reads the recording tells what is wrong with its binaries */
	struct binary_finder *finder;
	struct table images, code;
	struct arena arena;
	struct rule_readers readers;
	struct stack_walk walk;
	struct frame_search frame_search;
	uint64_t stacks, lost;

	/* Of the thread in hand. */
	struct sample_id id;
	bool is_32_bit, is_forbidden; /* to read its memory, which the bursts warn of */
	struct range last_mapping;
	struct image_offset last_start;
	uint64_t window_address;
	size_t window_size;
	uint8_t window[WINDOW_SIZE];
};

/* A 32-bit program makes its system calls in the vdso, and has another than hotlens. */
static struct span copy_vdso(struct live_unwinder *unwinder, struct range addresses)
{
	size_t size = MIN(addresses.end - addresses.start, LARGEST_VDSO);
	uint8_t *bytes = arena_array(&unwinder->arena, uint8_t, size);

	return (struct span){ bytes, task_read_memory((pid_t)unwinder->id.tid, addresses.start, bytes, size)
					     ? size
					     : 0 };
}

static struct image *open_image(struct live_unwinder *unwinder, const struct proc_mapping *mapping,
				struct build_id build)
{
	struct image *image = xmalloc(sizeof *image);
	const struct binary_request request = {
		mapping->inode ? BINARY_FILE : BINARY_VDSO,
		mapping->path,
		build,
		{ mapping->inode, mapping->major, mapping->minor, 0 },
		.start = mapping->addresses.start,
		.size = mapping->addresses.end - mapping->addresses.start,
		.offset = mapping->offset,
		.process.pid = unwinder->id.pid,
		.is_32_bit = unwinder->is_32_bit,
		.vdso = !mapping->inode && unwinder->is_32_bit ? copy_vdso(unwinder, mapping->addresses)
							       : (struct span){ 0 },
	};

	image_init(image, unwinder->finder, &request, NULL, &unwinder->unheard);
	image->index = unwinder->images.count - 1;
	return image;
}

/* NULL for code that is in no file. */
static struct image *image_of(struct live_unwinder *unwinder, const struct traced_mapping *traced)
{
	const struct proc_mapping *mapping = &traced->mapping;
	struct image_identity key = { mapping->path, mapping->inode ? mapping->inode : unwinder->is_32_bit,
				      hash_bytes(traced->build.bytes, traced->build.size) };

	if (!mapping->inode && !text_equal(mapping->path, "[vdso]"))
		return NULL;
	struct opened_image *opened = table_insert(&unwinder->images, &key, NULL);
	if (!opened->image)
		opened->image = open_image(unwinder, mapping, traced->build);
	return binary_problem(opened->image->binary) ? NULL : opened->image;
}

/* A handler returns to the first byte of a signal's trampoline. Not all have rules for the byte before it. */
static const struct frame_rules *trampoline_rules(struct live_unwinder *unwinder, struct image *image,
						  uint64_t address)
{
	const struct frame_rules *rules = rule_readers_find(
		&unwinder->readers, (struct resolved_address){ image, .address = address }, false);

	return rules && rules_are_of_signal(rules) ? rules : NULL;
}

static const struct learned_code *learn(struct live_unwinder *unwinder, uint64_t address, bool is_return)
{
	static const struct learned_code without_rules;
	bool is_new;

	if (!range_contains(unwinder->last_mapping, address)) {
		const struct traced_mapping *traced =
			mappings_code_at(unwinder->mappings, unwinder->id, address);

		if (!traced)
			return NULL;
		unwinder->last_mapping = traced->mapping.addresses;
		unwinder->last_start =
			(struct image_offset){ image_of(unwinder, traced), traced->mapping.offset, false };
	}
	struct image *image = unwinder->last_start.image;
	if (!image)
		return &without_rules;
	struct image_offset key = { image,
				    address - unwinder->last_mapping.start + unwinder->last_start.offset,
				    is_return };
	struct learned_code *learned = table_insert(&unwinder->code, &key, &is_new);
	if (is_new) {
		uint64_t linked = binary_address(image->binary, key.offset) - is_return;

		learned->resolved =
			(struct resolved_address){ image, binary_symbol_at(image->binary, linked), linked };
		learned->code = walk_learn(&unwinder->readers, learned->resolved, is_return);
		if (!learned->code.rules && is_return)
			learned->code.rules = trampoline_rules(unwinder, image, linked + 1);
	}
	return learned;
}

static const struct walked_code *code_at(void *context, uint64_t address, bool is_return)
{
	const struct learned_code *learned = learn(context, address, is_return);

	return learned ? &learned->code : NULL;
}

static struct resolved_address resolve(void *context, uint64_t address, bool is_return)
{
	const struct learned_code *learned = learn(context, address, is_return);

	return learned ? learned->resolved : (struct resolved_address){ 0 };
}

struct live_unwinder *live_unwinder_create(struct mappings *mappings)
{
	struct live_unwinder *unwinder = xcalloc(1, sizeof *unwinder);

	unwinder->mappings = mappings;
	uname(&unwinder->machine);
	unwinder->search = (struct binary_search){ .buildid_dir = "/dev/null",
						   .stays_offline = true,
						   .abi_of = isa_elf_abi,
						   .hostname = unwinder->machine.nodename,
						   .os_release = unwinder->machine.release };
	warnings_init(&unwinder->unheard);
	unwinder->finder = binary_finder_create(&unwinder->search, &unwinder->unheard);
	unwinder->images = TABLE_OF(struct opened_image, key);
	unwinder->code = TABLE_OF(struct learned_code, key);
	unwinder->walk = (struct stack_walk){ unwinder, .code_at = code_at };
	frame_search_init(&unwinder->frame_search, &unwinder->walk, resolve);
	return unwinder;
}

void live_unwinder_finish(struct live_unwinder *unwinder, const char *recording_name,
			  struct warnings *warnings)
{
	if (!unwinder)
		return;
	double lost = percent_of(unwinder->lost, unwinder->stacks);
	if (unwinder->lost > FEW_STACKS && lost >= PERCENT_WORTH_A_WARNING)
		warnings_add(
			warnings,
			"%s: %.0f%% of the stacks end early, in code that has neither call frame "
			"information nor a frame pointer. Build it with -fasynchronous-unwind-tables, or "
			"have its JIT compiler keep frame pointers.",
			recording_name, lost);
	rule_readers_deinit(&unwinder->readers);
	table_for_each (struct opened_image, opened, &unwinder->images) {
		image_deinit(opened->image);
		free(opened->image);
	}
	table_deinit(&unwinder->images);
	table_deinit(&unwinder->code);
	vec_deinit(&unwinder->walk.frames);
	frame_search_deinit(&unwinder->frame_search);
	binary_finder_destroy(unwinder->finder);
	arena_deinit(&unwinder->arena);
	warnings_deinit(&unwinder->unheard);
	free(unwinder);
}

/* The window ends with a page, and a page is a piece of its own, since the stack may end after any. */
static void move_window(struct live_unwinder *unwinder, uint64_t address)
{
	enum { PIECES = WINDOW_SIZE / SMALLEST_PAGE };
	struct iovec here = { unwinder->window, WINDOW_SIZE }, there[PIECES];

	unwinder->window_address = address;
	for (size_t i = 0; i < PIECES; address += there[i++].iov_len)
		there[i] =
			(struct iovec){ (void *)(uintptr_t)address, SMALLEST_PAGE - address % SMALLEST_PAGE };
	ssize_t size = process_vm_readv((pid_t)unwinder->id.tid, &here, 1, there, PIECES, 0);
	unwinder->window_size = MAX(size, 0);
	unwinder->is_forbidden = size < 0 && (errno == EPERM || errno == ENOSYS);
}

static bool read_stack(void *context, uint64_t address, size_t size, struct span *bytes)
{
	struct live_unwinder *unwinder = context;

	if (span_slice((struct span){ unwinder->window, unwinder->window_size },
		       address - unwinder->window_address, size, bytes))
		return true;
	move_window(unwinder, address);
	return span_slice((struct span){ unwinder->window, unwinder->window_size }, 0, size, bytes);
}

static enum walk_ending walk_from(struct live_unwinder *unwinder, const struct cpu_state *cpu)
{
	const struct isa *isa = isa_for_elf(cpu->machine, !cpu->is_32_bit, false);
	const struct walked_code *code = code_at(unwinder, cpu->pc, false);
	struct thread_state state = { cpu->pc, .read_beyond = read_stack, .reader = unwinder };
	const uint64_t mask = cpu_register_mask();

	if (!code || !isa)
		return WALK_LOST;
	walk_set_isa(&unwinder->walk, isa);
	for (unsigned number = 0; number < UNWOUND_REGISTERS; number++) {
		int sampled = unwinder->walk.numbering.sampled_as[number];

		if (sampled < 0 || !(mask & BIT(sampled)))
			continue;
		int index = __builtin_popcountll(mask & (BIT(sampled) - 1));
		if (!(cpu->unknown & BIT(index)))
			thread_set_register(&state, number, cpu->registers[index]);
	}
	return cpu->unknown ? frame_search_walk(&unwinder->frame_search, &state, *code)
			    : walk_stack(&unwinder->walk, &state, code);
}

void live_unwinder_begin(struct live_unwinder *unwinder, struct sample_id id, const struct cpu_state *cpu)
{
	unwinder->id = id;
	unwinder->is_32_bit = cpu->is_32_bit;
	unwinder->last_mapping = (struct range){ 0 };
	move_window(unwinder, cpu->stack_pointer);
}

size_t live_unwinder_unwind(struct live_unwinder *unwinder, const struct cpu_state *cpu, uint64_t *chain,
			    size_t room)
{
	struct stack_walk *walk = &unwinder->walk;

	walk->frames.count = 0;
	walk->max_stack = room;
	vec_push(&walk->frames, cpu->pc);
	unwinder->stacks++;
	if (!unwinder->is_forbidden)
		unwinder->lost += walk_from(unwinder, cpu) != WALK_OUTERMOST;
	memcpy(chain, walk->frames.items, walk->frames.count * sizeof *chain);
	return walk->frames.count;
}
