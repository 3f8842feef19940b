/* What cases.c calls. In a unit of its own, so that the compiler must make the calls. */
#define OPAQUE __attribute__((noinline, used, weak))

/* The functions are external so that compilers keep them, with the usual ABI. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

struct customer;

OPAQUE struct customer *find_customer(int id)
{
	return (struct customer *)(long)id;
}

OPAQUE void keep(void *anything)
{
	__asm__ volatile("" : : "r"(anything) : "memory");
}

OPAQUE void show_point(void *at)
{
	keep(at);
}

int main(void)
{
	return 0;
}
