/* Each function touches members on fresh pages, so that every page fault is one of its accesses. */
#include <stddef.h>
#include <sys/mman.h>

/* The functions are external so that compilers keep them, with the usual ABI. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define CASE __attribute__((noinline))

enum { PAGE = 4096, PAGES = 64 };

struct entry {
	long id, key;
	char gap[PAGE];
	long w;
	char rest[PAGE - 24];
};

struct inner {
	long first, second;
};

struct outer {
	long a, b, c;
	struct inner inner;
};

struct flags {
	unsigned char ready : 1, kind : 3;
};

struct big {
	char gap[PAGES * PAGE];
	struct inner pair;
	char more[PAGES * PAGE];
};

struct counters {
	long quiet, busy;
} volatile counters;

static void *fresh(size_t pages)
{
	void *memory = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
	return memory;
}

CASE long two_fields(const struct entry *v, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += v[i].key ^ v[i].w;
	return sum;
}

CASE long embedded(struct outer *outer)
{
	struct inner *inner = &outer->inner;

	__asm__("" : "+r"(inner));
	return inner->second;
}

CASE int one_bit_field(const struct flags *flags)
{
	return flags->kind;
}

CASE void look_at(void *anything)
{
	__asm__ volatile("" : : "r"(anything) : "memory");
}

CASE void local_struct(long value)
{
	struct big big;

	big.pair.second = value;
	look_at(&big);
}

int main(int count, __attribute__((unused)) char **arguments)
{
	long sum = two_fields(fresh(2 * PAGES), PAGES + count - 1);
	char *outers = fresh(PAGES), *flags = fresh(PAGES);

	for (int i = 0; i < PAGES; i++) {
		sum += embedded((void *)(outers + i * PAGE)) + one_bit_field((void *)(flags + i * PAGE));
		counters.busy = i;
	}
	local_struct(sum);
	return sum != 0;
}
