/*
 * A burst is a short, complete trace of one thread, which `run --deep` stores as a sample of the event
 * BURST_EVENT_NAME. The sample's address is the first instruction that the burst did not reach, and its
 * branch stack has every branch that was taken. Its raw data hold the rest, as LEB128 numbers:
 *
 *     BURST_VERSION, the first instruction's address, the instructions, the enum burst_ending, the facts
 *     for each fact:  2 * (its instruction's address less that of the fact before) + its kind, signed
 *                     a value, or an address less the last one in its slot, signed
 *
 * Facts come in the order of execution. Each time that it runs, an instruction has:
 *
 *     a FACT_ADDRESS   for each memory operand that it reads or writes, the destination first, but none for
 *                      the stack slot of a push, pop, call, return or leave, nor for a prefetch or a nop
 *     a FACT_VALUE     after those: an integer division its divisor, and a repeated string operation the
 * bytes that it went over; a call three, its first arguments, each 0 unless it is below 2^32
 *
 * A burst that ends at a system call has a last FACT_VALUE there, with the call's number.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

#define BURST_EVENT_NAME "bursts:u"

enum { BURST_VERSION = 1, BURST_SLOTS = 256, BURST_ARGUMENTS = 3 };

enum burst_ending {
	BURST_FULL,
	BURST_AT_SYSTEM_CALL,
	BURST_AT_UNKNOWN_RESULT, /* an instruction that cannot be run on a copy, such as one that reads a
				    clock */
	BURST_AT_FAULT, /* memory that cannot be read, or an instruction that would raise a signal */
	BURST_AT_SPIN, /* a loop that waits for another thread */
	BURST_ENDINGS,
};

struct burst_head {
	uint64_t start, instructions, ending, facts;
};

enum fact_kind { FACT_ADDRESS, FACT_VALUE };

struct burst_fact {
	uint64_t ip, value;
	enum fact_kind kind;
};

/* What the differences are taken from. */
struct burst_history {
	uint64_t ip, addresses[BURST_SLOTS];
};

/* A zeroed one is empty. */
struct burst_writer {
	struct buffer facts;
	uint64_t count;
	struct burst_history history;
};

/* The most that one fact adds to `facts`, and that burst_write() adds to those. */
enum { BURST_FACT_SIZE = 20, BURST_HEAD_SIZE = 32 };

void burst_add_fact(struct burst_writer *writer, struct burst_fact fact);

/* Adds the raw data to `out`, and empties the writer. It fills in the head's `facts`. */
void burst_write(struct burst_writer *writer, struct burst_head head, struct buffer *out);

struct burst_reader {
	struct burst_head head;

	/* Private. */
	struct reader in;
	uint64_t left;
	struct burst_history history;
};

/* False if the data are damaged, or of a later version. */
bool burst_open(struct burst_reader *reader, struct span raw);

/* False after the last fact, or at damage. */
bool burst_next_fact(struct burst_reader *reader, struct burst_fact *fact);
