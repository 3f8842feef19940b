/*
 * Three functions that take about a third of the time each, and that a busy machine slows in different ways.
 *
 *     thirds ROUNDS LINKS COMPUTE CHASE BRANCH
 *
 * Each function gets its number of thousand steps, spread over the rounds. One round makes three phases.
 * LINKS, a power of two, is how many 4-byte links the chase goes through.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS, LINKS, COMPUTE, CHASE, BRANCH, NUMBERS };

__attribute__((noinline)) static uint64_t compute(long steps, uint64_t seed)
{
	uint64_t a = seed, b = seed + 1, c = seed + 2, d = seed + 3;

	while (steps-- > 0) {
		a = a * 3 + (b >> 7);
		b = b * 5 + (c >> 9);
		c = c * 9 + (d >> 11);
		d = d * 3 + (a >> 13);
	}
	return a ^ b ^ c ^ d;
}

__attribute__((noinline)) static uint32_t chase(long steps, const uint32_t *links, uint32_t at)
{
	while (steps-- > 0)
		at = links[at];
	return at;
}

__attribute__((noinline)) static uint64_t branch(long steps, uint64_t state)
{
	while (steps-- > 0) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		if (state >> 63)
			__asm__ volatile("nop");
	}
	return state;
}

int main(int count, char **words)
{
	long numbers[NUMBERS];
	uint64_t state = 1;
	uint32_t at = 0;

	if (count != NUMBERS + 1)
		return 2;
	for (int i = 0; i < NUMBERS; i++)
		numbers[i] = strtol(words[i + 1], NULL, 10);

	uint32_t *links = calloc(numbers[LINKS], sizeof *links);
	if (!links)
		return 1;
	for (uint32_t i = 0; i < numbers[LINKS]; i++)
		links[i] = (i * 1664525U + 1013904223U) % numbers[LINKS];
	for (long round = 0; round < numbers[ROUNDS]; round++) {
		state = compute(1000 * numbers[COMPUTE] / numbers[ROUNDS], state);
		at = chase(1000 * numbers[CHASE] / numbers[ROUNDS], links, at);
		state = branch(1000 * numbers[BRANCH] / numbers[ROUNDS], state + at);
	}
	printf("%lu\n", (unsigned long)state);
	free(links);
	return 0;
}
