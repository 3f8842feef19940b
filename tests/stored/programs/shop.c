/* The program of the stored outputs. It uses no library, so that only the compiler decides its code. */
#define KEEP __attribute__((noipa))

enum side { BUY, SELL };

struct order {
	long id;
	long price;
	char account[48];
	struct {
		int low, high;
	} range;
	unsigned quantity;
	char reference[52];
	enum side side;
	unsigned urgent : 1;
	union {
		long cents;
		double ratio;
	} fee;
};

struct book {
	struct order *orders;
	long count;
};

struct tally {
	long bought;
	long sold;
};

static struct order orders[12];
static _Alignas(64) struct tally tally;

static inline int is_offered(const struct order *order, long limit)
{
	return order->side == SELL && order->price <= limit;
}

KEEP static long depth(const struct book *book, long limit)
{
	long sum = 0;

	for (long i = 0; i < book->count; i++) {
		const struct order *order = &book->orders[i];

		if (is_offered(order, limit))
			sum += order->quantity;
#ifdef SECOND_VERSION
		sum += order->range.high / (limit | 1);
#endif
	}
	return sum;
}

KEEP static long levels(long n)
{
	return n < 2 ? n : levels(n - 1) ^ levels(n - 2);
}

KEEP static long fee(const struct order *order)
{
	switch (order->id % 6) {
	case 0:
		return order->fee.cents + 3;
	case 1:
		return order->price * 5;
	case 2:
		return order->range.low;
	case 3:
		return levels(4) + 1;
	case 4:
		return order->urgent;
	default:
		return 0;
	}
}

KEEP static void buy(long quantity)
{
	tally.bought += quantity;
}

KEEP static void sell(long quantity)
{
	tally.sold += quantity;
}

KEEP __attribute__((cold)) static void reject(struct order *order)
{
	order->quantity = 0;
}

KEEP static void enter(struct book *book, void (*count)(long))
{
	struct order *order = &book->orders[book->count];

	order->id = book->count++;
	order->side = order->id % 3 ? SELL : BUY;
	order->price = 100 + order->id;
	order->quantity = fee(order);
	if (order->quantity > 520)
		reject(order);
	count(order->quantity);
}

int main(void)
{
	struct book book = { .orders = orders };
	long sum = 0;

	for (int i = 0; i < 12; i++) {
		enter(&book, i % 2 ? sell : buy);
		sum += depth(&book, 108);
	}
	return sum == 0;
}

__attribute__((force_align_arg_pointer)) void _start(void)
{
	__asm__ volatile("syscall" : : "a"(60), "D"(main()));
}
