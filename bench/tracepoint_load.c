/* usage: tracepoint_load syscalls|switches|kmalloc COUNT. Fires that tracepoint about so many times. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

/* Each call is an entry and an exit, and no two have the same text. */
static void call_system(long count)
{
	int file = open("/proc/self/exe", O_RDONLY);

	for (long i = 0; i < count / 2; i++)
		lseek(file, i, SEEK_SET);
}

/* Two processes take turns on one processor, often under new names. */
static void take_turns(long count)
{
	int there[2], back[2];
	char name[24];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back))
		exit(1);
	int is_child = fork() == 0;
	for (long i = 0; i < count / 2; i++) {
		snprintf(name, sizeof name, "turn-%ld", i / 64);
		if (i % 64 == 0)
			prctl(PR_SET_NAME, name);
		if (write(is_child ? back[1] : there[1], name, 1) != 1 ||
		    read(is_child ? there[0] : back[0], name, 1) != 1)
			exit(0);
	}
}

/* The kernel allocates a copy of a long vector. */
static void allocate(long count)
{
	static struct iovec pieces[1024];
	int file = open("/dev/null", O_WRONLY);

	for (long i = 0; i < count; i++)
		if (writev(file, pieces, 9 + (int)(i % 200)) < 0)
			exit(1);
}

int main(int count, char **words)
{
	if (count != 3)
		return 2;
	(!strcmp(words[1], "syscalls")	 ? call_system
	 : !strcmp(words[1], "switches") ? take_turns
					 : allocate)(atol(words[2]));
	return 0;
}
