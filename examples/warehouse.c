/* The slow program of docs/tutorial.md: a warehouse that works out, day after day, what to order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 400000, DAYS = 300, SALES_A_DAY = 2000 };

struct item {
	long id;
	char description[232];
	int in_stock;
	int minimum;
	long price;
};

static void describe(struct item *item, const char *text)
{
	snprintf(item->description, sizeof item->description, "%s", text);
}

__attribute__((noinline)) static void sell(struct item *items)
{
	for (int sale = 0; sale < SALES_A_DAY; sale++)
		items[rand() % ITEMS].in_stock -= 1;
}

/* What it would cost to fill every shelf up to its minimum. */
__attribute__((noinline)) static long cost_to_restock(const struct item *items)
{
	long cost = 0;

	for (int i = 0; i < ITEMS; i++) {
		int missing = items[i].minimum - items[i].in_stock;

		if (missing > 0)
			cost += missing * items[i].price;
	}
	return cost;
}

int main(void)
{
	struct item *items = calloc(ITEMS, sizeof *items);
	long cost = 0;

	if (!items)
		return 1;
	for (int i = 0; i < ITEMS; i++) {
		items[i] = (struct item){ .id = i, .in_stock = 15, .minimum = 10, .price = 100 + i % 900 };
		describe(&items[i], "a box of screws");
	}
	for (int day = 0; day < DAYS; day++) {
		sell(items);
		cost += cost_to_restock(items);
	}
	printf("restocking costs %ld\n", cost);
	free(items);
	return 0;
}
