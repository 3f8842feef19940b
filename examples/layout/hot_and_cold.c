/*
 * The members that step() needs are together already, but each cache line that it fetches is mostly names and
 * history. `hotlens layout` says to move those to a second array.
 */
#include <stdio.h>

enum { PARTICLES = 200000, STEPS = 150 };

struct particle {
	float x, y;
	float dx, dy;
	char name[48];
	double history[8];
};

struct particle particles[PARTICLES] __attribute__((aligned(64)));

__attribute__((noinline)) static void step(void)
{
	for (int i = 0; i < PARTICLES; i++) {
		particles[i].x += particles[i].dx;
		particles[i].y += particles[i].dy;
	}
}

int main(void)
{
	for (int i = 0; i < PARTICLES; i++) {
		particles[i].dx = (float)(i % 5);
		particles[i].dy = (float)(i % 3);
		particles[i].name[0] = (char)('a' + i % 26);
	}
	for (int i = 0; i < STEPS; i++)
		step();
	printf("%s %.0f %.0f\n", particles[7].name, particles[7].x, particles[7].y);
	return 0;
}
