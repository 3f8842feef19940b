/*
 * Preloaded, it gives a machine hardware counters: a cache miss is a page fault, of which each is sampled,
 * and branch misses are CPU time. Neither can be more precise than level 1.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr attr;
	void *words[6];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, void *);
	va_end(list);
	if (sysno == SYS_perf_event_open) {
		attr = *(struct perf_event_attr *)words[0];
		if (attr.precise_ip > 1) {
			errno = EOPNOTSUPP;
			return -1;
		}
		attr.freq = attr.config == PERF_COUNT_HW_BRANCH_MISSES;
		attr.sample_period = attr.freq ? attr.sample_freq : 1;
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = attr.freq ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
		attr.precise_ip = 0;
		words[0] = &attr;
	}
	return real(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
