/*
 * A toy exchange: orders arrive, rest in a book and are cancelled, and after each burst the depth of the
 * market is published. It is slower than it should be, for a reason that a list of hot functions does not
 * show: the three members of `struct order` that book_depth() reads lie in three different cache lines.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOOK_SIZE = 200000, BURSTS = 300, BURST_SIZE = 2000, MID_PRICE = 10000, SPREAD = 200 };

enum side { BUY, SELL };

struct order {
	uint64_t id;
	int64_t price;
	char account[48];
	uint64_t entered_at;
	uint32_t quantity;
	char client_reference[52];
	enum side side;
	char venue[20];
	uint64_t amended_at;
	char note[32];
};

struct book {
	struct order *orders;
	size_t count;
	uint64_t clock;
	uint64_t seed;
};

static uint32_t random_below(struct book *book, uint32_t limit)
{
	book->seed = book->seed * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(book->seed >> 33) % limit;
}

/* Once the book is full, each new order takes the place of one that is cancelled. */
static void book_enter(struct book *book)
{
	size_t slot = book->count < BOOK_SIZE ? book->count++ : random_below(book, BOOK_SIZE);
	struct order *order = &book->orders[slot];

	order->id = order->entered_at = ++book->clock;
	order->side = random_below(book, 10) ? SELL : BUY;
	order->price = MID_PRICE + (order->side == SELL ? 1 : -1) * (int64_t)random_below(book, SPREAD);
	order->quantity = 1 + random_below(book, 500);
}

static inline int order_is_offered(const struct order *order, int64_t limit)
{
	return order->side == SELL && order->price <= limit;
}

/* How much a buyer could get without paying more than `limit`. */
__attribute__((noinline, used)) static uint64_t book_depth(const struct book *book, int64_t limit)
{
	uint64_t depth = 0;

	for (size_t i = 0; i < book->count; i++) {
		const struct order *order = &book->orders[i];

		if (order_is_offered(order, limit))
			depth += order->quantity;
	}
	return depth;
}

int main(void)
{
	struct book book = { .orders = aligned_alloc(64, BOOK_SIZE * sizeof(struct order)), .seed = 1 };
	uint64_t depth = 0;

	if (!book.orders) {
		perror("order_book");
		return 1;
	}
	for (int burst = 0; burst < BURSTS; burst++) {
		for (int i = 0; i < BURST_SIZE; i++)
			book_enter(&book);
		depth += book_depth(&book, MID_PRICE + SPREAD - 1 - burst % 10);
	}
	printf("%" PRIu64 " orders, average depth %" PRIu64 "\n", book.clock, depth / BURSTS);
	free(book.orders);
	return 0;
}
