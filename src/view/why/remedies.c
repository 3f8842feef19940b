/* What usually helps. */
#include "view/why/wording.h"

#include "analysis/ownership.h"

static const char *const remedies[SYMPTOM_LIMIT] = {
	[MISS_SCATTERED] = "Make the data smaller, or visit it in the order in which it lies: sort or "
			   "partition the work by address. "
			   "Where the next addresses are known, prefetch them.",
	[MISS_STRIDED] = "Go through memory in order: swap or block the loops, or keep the fields that the "
			 "loop needs in an array of their own.",
	[MISS_CHASED] = "Keep the nodes in one array, in the order in which they are visited, or use a "
			"structure with fewer hops. "
			"Walking several at once lets their misses overlap.",
	[MISS_STREAMED] = "Move fewer bytes: use smaller types, leave out fields that the loop does not "
			  "need, and do all passes over one piece while it is in the cache.",
	[BRANCH_TWO_WAY] = "Compute both sides and select, with arithmetic, a table or a conditional move; "
			   "or sort the data by the condition.",
	[BRANCH_LOOP_EXIT] = "Give the loop a fixed length by padding, handle several elements a step, or "
			     "group the work by length.",
	[BRANCH_JUMP] = "Replace the cases by a table of values, or group the items by case.",
	[BRANCH_CALL] =
		"Group the objects by their type, or turn what differs between the targets into data.",
	[CHAIN_INTEGER] = "Work on several independent values in each trip, or regroup the arithmetic so "
			  "that less depends on the last result.",
	[CHAIN_FLOAT] = "Keep several partial results and combine them at the end. The compiler may not "
			"reorder floating point without -ffast-math.",
	[CHAIN_LOADS] = "Follow several chains in one loop, or keep the items in an array so that the next "
			"address needs no load.",
	[CHAIN_STORES] = "Keep the value in a local variable and store it once; for counters in an array, "
			 "spread neighbouring items over several arrays.",
	[SLOW_DIVISION] = "Make the divisor a constant or a power of two, multiply by a reciprocal that is "
			  "computed once, or replace % by a comparison.",
	[SLOW_FLOAT_DIVISION] =
		"Multiply by a reciprocal that is computed once, or rearrange the formula to do without.",
	[SLOW_ROOT] = "Compare squares, take the root once outside the loop, or use an approximate "
		      "reciprocal root.",
	[SLOW_ATOMIC] = "Count in a plain local variable and publish it now and then; borrow shared pointers "
			"instead of copying them.",
	[SLOW_LOCK] = "Take the lock once for many items, or not at all where one thread has the data.",
	[SLOW_ROUTINE] = "Compute it once and keep it, look it up in a table, or use a narrower type or a "
			 "cheaper formula.",
	[SCALAR_PLAIN] = "Build with -O3, and with -march= for the target; -fopt-info-vec-missed or "
			 "-Rpass-analysis=loop-vectorize says what else stops the compiler.",
	[SCALAR_ALIASING] = "Mark the pointers restrict, copy bounds and pointers into local variables, and "
			    "build with -O3.",
	[SCALAR_CALL] = "Have the function inlined, or write its work out in the loop. For a function of "
			"libm, -fno-math-errno, -ffinite-math-only or -march= may do that.",
	[SCALAR_EXIT] = "Test a whole block at a time and leave after it, or call memchr or its like. Move "
			"checks of bounds and overflow out of the loop.",
	[SCALAR_BRANCH] = "Compute both sides and select, so that every element gets the same instructions.",
	[SHARED_DATA] = "Give each thread its own copy, and combine them at the end or in batches.",
	[SHARED_LINE] = "Put each thread's data on a cache line of its own, with alignas(64) or padding. "
			"`hotlens layout` shows the members.",
	[SHARED_LOCK] = "Hold the lock less often: batch the work, split the data with a lock for each part, "
			"or give each thread its own.",
	[SHARED_SPIN] = "Hold the lock less often, or give each thread its own data. Where waits are long, "
			"sleep instead of spinning.",
	[ALLOCATION_CALLS] =
		"Reuse the objects or buffers, take them from a pool or an arena, or keep them on the stack.",
	[ALLOCATION_GROWTH] = "Reserve the size beforehand, or clear and reuse the container.",
	[COPY_BYTES] =
		"Pass a reference or a view, move instead of copying, or copy only the part that changes.",
	[COPY_FILL] = "Clear only the part that is used, or not at all where it is overwritten.",
	[KERNEL_CALL] = "Make fewer and larger calls: buffer, batch, or keep the result.",
	[KERNEL_FAULT] = "Keep the memory and reuse it, instead of getting new pages. For one large area, "
			 "ask for huge pages or MAP_POPULATE.",
	[KERNEL_OTHER] = "Record with callers to see which line asks for it.",
	[UNOPTIMISED_CODE] = "Build with -O2 (cargo: --release; CMake: RelWithDebInfo), and profile again.",
	[WAITING_FOR_LOCK] = "Hold the lock for less time: move slow work, I/O and sleeps out of it, or "
			     "split the data with a lock for each part. `hotlens locks` lists the lines.",
	[WAITING_FOR_TURN] = "The threads take turns at something that there is too little of. Provide more "
			     "of it, or give it back sooner.",
	[WAITING_AT_BARRIER] = "Share the work out more evenly, or meet less often.",
	[WAITING_ASLEEP] = "Wait for the event itself, with a condition variable or poll, instead of "
			   "sleeping for a fixed time.",
	[WAITING_FOR_DATA] =
		"Keep several requests in flight, ask for more at a time, or speed up the other end.",
	[WAITING_FOR_DISK] =
		"Sync less often and write more at a time, read ahead, or leave the disk to another thread.",
	[WAITING_FOR_PROCESSOR] = "Run fewer threads or other programs at a time, or use more processors. In "
				  "a container, look at its CPU quota.",
	[WAITING_OTHER] =
		"`hotlens report --no-wall` has the kernel's frames of each switch, if perf recorded them.",
};

const char *word_remedy(const struct finding *finding, bool has_bursts)
{
	if (finding->candidates && finding->figures.took_turns)
		return "`hotlens run --deep` with two idle processors would decide.";
	if (finding->candidates)
		return has_bursts ? "`hotlens run --memory` and then `hotlens layout` show which threads "
				    "share the line."
				  : "`hotlens run --deep` would decide.";
	enum cause cause = cause_of(finding->symptom);
	bool is_in_library =
		request_is_runtime(&finding->at.image->request) && finding->figures.basis != BASIS_STACKS;

	if (is_in_library && finding->symptom == SLOW_ATOMIC)
		return "The library locks for each call: make fewer and larger ones, or use stdio's "
		       "_unlocked functions.";
	if (is_in_library && cause >= CAUSE_MISPREDICT && cause <= CAUSE_NOT_VECTORISED)
		return "This lies in a library: call it less often, or write out the special case that you "
		       "need.";
	if (cause == CAUSE_ALLOCATION && 2 * finding->kernel_percent > finding->percent)
		return "The allocator gives memory back to the system and asks for it again. Keep it for "
		       "reuse, or raise M_TRIM_THRESHOLD and M_MMAP_THRESHOLD.";
	if (finding->symptom == SLOW_DIVISION && finding->figures.divisor)
		return finding->figures.divisor & (finding->figures.divisor - 1)
			       ? "Make the divisor a constant that the compiler sees, or multiply by a "
				 "reciprocal that is computed once."
			       : "The divisor is a power of two: shift or mask, or make it a constant that "
				 "the compiler sees.";
	assert(remedies[finding->symptom]);
	return remedies[finding->symptom];
}
