/*
 * The constants of the perf.data format. They are our own copy, since a recording may be newer than the
 * kernel headers that hotlens was built with.
 */
#pragma once

#include "base/reader.h"

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_THROTTLE = 5,
	RECORD_UNTHROTTLE = 6,
	RECORD_FORK = 7,
	RECORD_READ = 8,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_AUX = 11,
	RECORD_ITRACE_START = 12,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_BPF_EVENT = 18,
	RECORD_CGROUP = 19,
	RECORD_TEXT_POKE = 20,
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_OF_TOOL = 64, /* from here on they come from perf, not the kernel, and carry no time */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
	RECORD_TYPE_COUNT = 87,
};

enum { RECORD_HEADER_SIZE = 8, RECORD_MAX_SIZE = UINT16_MAX };

/* The low bits of a record's `misc`. */
enum cpu_mode {
	MODE_UNKNOWN,
	MODE_KERNEL,
	MODE_USER,
	MODE_HYPERVISOR,
	MODE_GUEST_KERNEL,
	MODE_GUEST_USER,
	MODE_MASK = 7,
};

/* The other bits of `misc`, whose meaning depends on the record's type. */
enum {
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_EXEC = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_EXACT_IP = 1 << 14,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_BY_FILTER = 1 << 15,
};

enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_WEIGHT = 1 << 14,
	SAMPLE_DATA_SRC = 1 << 15,
	SAMPLE_IDENTIFIER = 1 << 16,
	SAMPLE_TRANSACTION = 1 << 17,
	SAMPLE_REGS_INTR = 1 << 18,
	SAMPLE_PHYS_ADDR = 1 << 19,
	SAMPLE_AUX = 1 << 20,
	SAMPLE_CGROUP = 1 << 21,
	SAMPLE_DATA_PAGE_SIZE = 1 << 22,
	SAMPLE_CODE_PAGE_SIZE = 1 << 23,
	SAMPLE_WEIGHT_STRUCT = 1 << 24,

	/* These come first in a sample, and are a word each. */
	SAMPLE_FIXED_FIELDS = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR |
			      SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_PERIOD,
};

enum read_field {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

enum branch_filter {
	BRANCH_ANY = 1 << 3,
	BRANCH_SOME_KINDS = 7 << 4 | 1 << 10 | 7 << 12, /* calls, returns, conditional or indirect ones */
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

enum event_type {
	EVENT_HARDWARE,
	EVENT_SOFTWARE,
	EVENT_TRACEPOINT,
	EVENT_CACHE,
	EVENT_RAW,
	EVENT_BREAKPOINT,
};

enum hardware_event {
	HARDWARE_CYCLES = 0,
	HARDWARE_INSTRUCTIONS = 1,
	HARDWARE_BRANCHES = 4,
	HARDWARE_BRANCH_MISSES = 5,
	HARDWARE_REFERENCE_CYCLES = 9,
};

enum software_event {
	SOFTWARE_CPU_CLOCK = 0,
	SOFTWARE_TASK_CLOCK = 1,
	SOFTWARE_PAGE_FAULTS = 2,
	SOFTWARE_CONTEXT_SWITCHES = 3,
	SOFTWARE_MIGRATIONS = 4,
	SOFTWARE_MINOR_FAULTS = 5,
	SOFTWARE_MAJOR_FAULTS = 6,
	SOFTWARE_DUMMY = 9,
	SOFTWARE_BPF_OUTPUT = 10,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTIONS = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUPS = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHES = 20,
	FEATURE_SAMPLE_TIMES = 21,
	FEATURE_BPF_PROGRAMS = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_PMU_CAPS = 31,
	FEATURE_CACHE_LINE = 34,
	FEATURE_COUNT = 256,
};

/* Words in a call chain that say whose frames follow. */
#define CHAIN_HYPERVISOR ((uint64_t)-32)
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_USER_DEFERRED ((uint64_t)-640)
#define CHAIN_GUEST ((uint64_t)-2048)
#define CHAIN_GUEST_KERNEL ((uint64_t)-2176)
#define CHAIN_GUEST_USER ((uint64_t)-2560)
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)

/* Where a part of the file lies. */
struct file_section {
	uint64_t offset, size;
};

/* A record in place. Whoever made it has checked that all of its `size` bytes are there. */
struct record {
	const uint8_t *data;
	uint32_t type;
	uint16_t misc, size;
};

/* A record as it was written, and where. */
struct raw_record {
	struct record record;
	const char *file; /* NULL in the pipe form */
	uint64_t offset; /* of the compressed record, if it was in one; a pipe's first is at 0 */
};

static inline struct record record_at(const uint8_t *data, bool swap)
{
	return (struct record){ data, load_u32(data, swap), load_u16(data + 4, swap),
				load_u16(data + 6, swap) };
}

/* A reader that stands after the record's header. */
static inline struct reader record_reader(struct record record, bool swap)
{
	return (struct reader){ record.data, record.data + RECORD_HEADER_SIZE, record.data + record.size,
				swap, false };
}

/* A C bit-field of a 64-bit word. Compilers for big-endian machines lay them out from the top bit down. */
static inline uint64_t bit_field(uint64_t word, unsigned first, unsigned width, bool swap)
{
	return word >> (swap != HOST_IS_BIG_ENDIAN ? 64 - first - width : first) & (BIT(width) - 1);
}

/* As perf spells it; NULL for a type that it has no name for. */
const char *record_type_name(uint32_t type);
