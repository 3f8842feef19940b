#include "perfdata/format.h"

const char *record_type_name(uint32_t type)
{
	/* clang-format off */
	static const char *const names[RECORD_TYPE_COUNT] = {
		[RECORD_MMAP] =
			"MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
			"MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE",
			"NAMESPACES", "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID",
			"CALLCHAIN_DEFERRED",
		[RECORD_FIRST_OF_TOOL] =
			"ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND", "ID_INDEX",
			"AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP",
			"STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE",
			"COMPRESSED", "FINISHED_INIT", "COMPRESSED2", "BPF_METADATA", "SCHEDSTAT_CPU",
			"SCHEDSTAT_DOMAIN",
	};
	/* clang-format on */

	return type < RECORD_TYPE_COUNT ? names[type] : NULL;
}
