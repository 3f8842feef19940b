/* Before each function: all the members that it touches, as "type: path". */
#include <stdlib.h>

/* The functions are external so that compilers keep them, with the usual ABI. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define CASE __attribute__((noinline, used))

struct link {
	struct link *next, *previous;
};

typedef struct {
	int x, y;
} point;

struct order {
	long id;
	struct link link;
	const volatile point at;
	struct {
		short low, high;
	};
	struct slot {
		int key;
		long value;
	} slots[4];
	union {
		double ratio;
		unsigned char grade;
	} score;
	struct customer *customer;
	struct order *(*successor)(struct order *);
	_Atomic int users;
};

struct customer {
	char name[24];
	long credit;
};

struct flags {
	long before;
	unsigned ready : 1, kind : 3, count : 12;
};

struct bag {
	int size;
	struct slot items[];
};

__attribute__((used)) struct order book[8];
__thread struct customer regular;
struct customer *find_customer(int id);
void keep(void *anything);
void show_point(point *at);

// struct order: at.y
CASE int qualified_typedef(const struct order *order)
{
	return order->at.y;
}

// struct order: high
CASE int anonymous_member(struct order *order)
{
	return order->high;
}

// struct order: slots[].value
CASE long inner_array(struct order *order, long i)
{
	return order->slots[i - 1].value;
}

// struct customer: credit
CASE long outer_array(struct customer *customers, long i)
{
	return customers[i].credit;
}

// struct customer: credit
CASE long neighbours(struct customer *customer)
{
	return customer[1].credit + customer[-1].credit;
}

// struct bag: items[].value
CASE long flexible_array(struct bag *bag, long i)
{
	return bag->items[i - 1].value + bag->items[7].value;
}

// struct order: score.grade
CASE int union_arm(struct order *order)
{
	return order->score.grade;
}

// struct flags: kind
CASE int bit_field_read(struct flags *flags)
{
	return flags->kind;
}

// struct flags: ready
CASE void bit_field_set(struct flags *flags)
{
	flags->ready = 1;
}

// struct order: customer; struct customer: credit
CASE long loaded_pointer(struct order *order)
{
	return order->customer->credit;
}

// struct customer: credit
CASE long result_of_call(int id)
{
	return find_customer(id)->credit;
}

// struct order: successor; struct order: link.previous
CASE void *result_of_indirect_call(struct order *order)
{
	return order->successor(order)->link.previous;
}

// struct customer: credit
CASE struct customer *fresh_block(long credit)
{
	void *block = malloc(sizeof(struct customer));

	((struct customer *)block)->credit = credit;
	return block;
}

// struct order: id
CASE long container(struct link *link)
{
	struct order *order = (struct order *)((char *)link - __builtin_offsetof(struct order, link));

	return order->id;
}

// struct order: users
CASE void atomic_member(struct order *order)
{
	order->users++;
}

// struct order: id
CASE long global_array(long i)
{
	return book[i].id;
}

// struct customer: credit
CASE long thread_local_variable(void)
{
	return regular.credit;
}

// point: x
CASE int function_static(int step)
{
	static volatile point last;

	return last.x += step;
}

// point: y
CASE int local_struct(void)
{
	point at;

	show_point(&at);
	return at.y;
}

// struct link: next
CASE long list_walk(struct link *link)
{
	long length = 0;

	for (; link; link = link->next)
		length++;
	return length;
}

// struct order: id; struct customer: credit
CASE long cast_by_path(void *thing, int is_order)
{
	if (is_order) {
		struct order *order = thing;

		keep(order);
		return order->id;
	}
	struct customer *customer = thing;
	return customer->credit * 3;
}

/* Nothing says what these are. The second has the right offset for a neighbour, and is not one. */
// nothing
CASE long untyped(void *anything)
{
	return ((long *)anything)[3];
}

// nothing
CASE long unnamed_container(struct link *link)
{
	return ((struct order *)((char *)link - __builtin_offsetof(struct order, link)))->id;
}

// struct order: id; struct order: low; struct order: high; struct order: link.next; struct order: users
CASE long switch_cases(struct order *order, int which)
{
	keep(order);
	switch (which) {
	case 0:
		return order->id;
	case 1:
		return order->low * 3;
	case 2:
		return order->high * 5;
	case 3:
		return order->link.next != NULL;
	case 4:
		return order->users * 7;
	}
	return 0;
}

// struct order: id; struct order: customer; struct customer: credit
CASE long computed_goto(void *anything, const unsigned char *code)
{
	static const void *const labels[] = { &&id, &&credit, &&stop };
	struct order *order = anything;
	long sum = 0;

	keep(order);
	goto *labels[*code++];
id:
	sum += order->id;
	goto *labels[*code++];
credit:
	sum ^= order->customer->credit;
	goto *labels[*code++];
stop:
	return sum;
}

struct stack {
	struct slot *bottom, *top;
};

/* Though other structs have slots in them, this is no way to one of those. */
// struct stack: top; struct slot: value
CASE long below_the_top(struct stack *stack)
{
	return stack->top[-1].value;
}

struct message {
	long id;
	union {
		struct {
			int code, detail;
		};
		struct {
			int port, family;
		};
	};
};

// struct message: detail|family
CASE int arms_alike(const struct message *message)
{
	return message->family;
}
