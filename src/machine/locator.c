#include "machine/locator.h"

void locator_change_task(struct locator *locator, uint32_t pid, uint32_t tid)
{
	const struct process *before = locator->process;
	struct range stamps = { 0, UINT64_MAX };

	locator->pid = pid;
	locator->tid = tid;
	locator->comm = machine_comm_at(locator->machine, tid, locator->stamp, &stamps);
	locator->process = machine_process_at(locator->machine, pid, locator->stamp, &stamps);
	if (locator->process == before && range_contains(locator->stamps, locator->stamp)) {
		locator->stamps = range_overlap(locator->stamps, stamps);
	} else {
		locator->stamps = stamps;
		locator->oldest = 0;
		for (unsigned i = 0; i < LOCATOR_CACHE_SIZE; i++)
			locator->recent[i].size = 0;
	}
}

void locator_settle_waiter(const struct machine *machine, struct sample *sample, uint64_t stamp)
{
	struct range stamps = { 0, UINT64_MAX };
	uint32_t pid = sample->pid, tid = sample->tid;

	if (pid == tid || machine_process_at(machine, pid, stamp, &stamps) ||
	    !machine_process_at(machine, tid, stamp, &stamps))
		return;
	sample->pid = tid;
	sample->tid = pid;
}

/* Looks in one more space. What it finds takes the place of `answer`'s mapping. */
static bool look_in(const struct address_space *space, uint64_t address, uint64_t stamp,
		    struct space_answer *answer)
{
	struct space_answer found = space_find(space, address, stamp);

	answer->addresses = range_overlap(answer->addresses, found.addresses);
	answer->stamps = range_overlap(answer->stamps, found.stamps);
	if (found.mapping)
		answer->mapping = found.mapping;
	return found.mapping;
}

static struct space_answer find(const struct locator *locator, uint64_t address, enum cpu_mode *mode)
{
	struct space_answer answer = { NULL, { 0, UINT64_MAX }, { 0, UINT64_MAX } };
	const struct process *process = locator->process;

	if (process && (*mode == MODE_USER || *mode == MODE_UNKNOWN)) {
		if (!look_in(&process->mappings, address, locator->stamp, &answer) ||
		    answer.mapping->is_anonymous)
			look_in(&process->jit_code, address, locator->stamp, &answer);
		if (answer.mapping)
			*mode = MODE_USER;
	}
	if (*mode == MODE_KERNEL) {
		look_in(&locator->machine->kernel, address, locator->stamp, &answer);
	} else if (*mode == MODE_UNKNOWN) {
		/* A kernel whose place was hidden from the recorder claims every address. */
		struct range half =
			address >> 63 ? (struct range){ BIT(63), UINT64_MAX } : (struct range){ 0, BIT(63) };

		answer.addresses = range_overlap(answer.addresses, half);
		if (look_in(&locator->machine->kernel, address, locator->stamp, &answer) &&
		    !answer.mapping->addresses.start && !half.start)
			answer.mapping = NULL;
		*mode = answer.mapping || half.start ? MODE_KERNEL : MODE_USER;
	}
	return answer;
}

static struct cached_range learn(struct locator *locator, uint64_t address, enum cpu_mode mode)
{
	struct cached_range found = { .asked = mode };
	struct space_answer answer = find(locator, address, &mode);

	found.mode = mode;
	if (answer.mapping && answer.mapping->is_code) {
		found.module = answer.mapping->module;
		found.bias = answer.mapping->offset - answer.mapping->addresses.start;
	}
	if (range_contains(answer.addresses, address)) {
		found.start = answer.addresses.start;
		found.size = answer.addresses.end - found.start;
		locator->stamps = range_overlap(locator->stamps, answer.stamps);
	}
	return found;
}

const struct cached_range *locator_search(struct locator *locator, uint64_t address, enum cpu_mode mode)
{
	unsigned at = 0;

	while (at < LOCATOR_CACHE_SIZE && !cached_range_answers(&locator->recent[at], address, mode))
		at++;
	if (at == LOCATOR_CACHE_SIZE) {
		at = locator->oldest++ % LOCATOR_CACHE_SIZE;
		locator->recent[at] = learn(locator, address, mode);
	}
	*locator_hint(locator, address) = at;
	return &locator->recent[at];
}

uint64_t locator_strip_signature(struct locator *locator, uint64_t address, enum cpu_mode mode)
{
	enum { KERNEL_BIT = 55 };
	static const uint8_t widths[] = { 52, 48, 47, 42, 39, 36 };
	uint64_t fill = address & BIT(KERNEL_BIT) ? UINT64_MAX : 0;

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		uint64_t bare = address % BIT(widths[i]) | fill << widths[i];

		if (locator_range(locator, bare, mode)->module != MODULE_UNKNOWN)
			return bare;
	}
	return address;
}

struct code_address locator_data(const struct locator *locator, uint64_t address)
{
	enum cpu_mode mode = MODE_UNKNOWN;
	const struct mapping *mapping = find(locator, address, &mode).mapping;

	if (!mapping)
		return (struct code_address){ address, MODULE_UNKNOWN, mode, false };
	return (struct code_address){ address - mapping->addresses.start + mapping->offset, mapping->module,
				      mode, false };
}
