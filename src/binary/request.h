/* What a recording says about a binary: all the evidence for finding its file and checking that. */
#pragma once

#include "base/build_id.h"
#include "binary/search/origin.h"

enum binary_kind {
	BINARY_FILE, /* a program or a library */
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_KERNEL_MODULE,
	BINARY_ANONYMOUS, /* memory with no file behind it; perf-PID.map may name its code */
	BINARY_JIT, /* one generation of the code in a jitdump file (see jitdump.h) */
	BINARY_BPF, /* code that the kernel made at run time: a BPF program, a trampoline */
};

/* A mapped file as the kernel names it. What was not recorded is 0. */
struct file_id {
	uint64_t inode;
	uint32_t major, minor;
	uint32_t generation; /* tells apart the files that are given one inode in turn */
};

/* The first process that mapped a binary. Stamps are 0 for what was so before the recording began. */
struct mapping_process {
	uint32_t pid;
	bool has_ended; /* during the recording */
	bool is_superseded; /* a later process had its id */
	uint64_t started_at, mapped_at;
};

/* A binary to be opened. What its pointers lead to outlives the binary. */
struct binary_request {
	enum binary_kind kind;
	const char *path; /* as recorded: "/usr/bin/ls", "[vdso]", "[kernel.kallsyms]", "/tmp/perf-42.map" */
	struct build_id build_id;
	struct file_id file;
	const struct recording_origin *origin; /* may be NULL */

	/* Where it lay at run time. Of a file or anonymous memory, this is the first mapping of its code. */
	uint64_t start, size, offset;
	struct mapping_process process;
	const char *program; /* the path of what that process ran; NULL if unknown */
	uint32_t last_pid; /* of the last process that mapped it */

	/* A few distinct sampled offsets, to check the file by if it has no build id. */
	const uint64_t *sampled;
	uint32_t sampled_count;

	const char *anchor; /* the kernel symbol, such as "_text", at `anchor_address`; may be NULL */
	uint64_t anchor_address;
	const char *image_path; /* the vmlinux that the recorder found; may be NULL */
	bool is_32_bit; /* a vdso that was mapped below 4 GiB */
	struct span vdso; /* its bytes, if they were read from the running process */
	bool is_presumed_copy; /* anonymous memory took the file's place, and may hold a copy of its code */
	uint32_t generation; /* of BINARY_JIT */
};
