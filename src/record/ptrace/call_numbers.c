#include "record/ptrace/call_numbers.h"

#include <linux/net.h>

#include "record/ptrace/task.h"

struct system_call call_unwrapped(pid_t tid, const struct system_call *call)
{
	static const struct {
		int16_t number, argument_count;
	} wrapped[] = {
		[SYS_CONNECT] = { 362, 3 }, [SYS_ACCEPT] = { 364, 3 },	 [SYS_ACCEPT4] = { 364, 4 },
		[SYS_SEND] = { 369, 4 },    [SYS_SENDTO] = { 369, 6 },	 [SYS_SENDMSG] = { 370, 3 },
		[SYS_RECV] = { 371, 4 },    [SYS_RECVFROM] = { 371, 6 }, [SYS_RECVMSG] = { 372, 3 },
	};
	const struct call_numbers socketcall = { NO_CALL, 102 };
	const uint64_t which = call->arguments[0];
	uint32_t arguments[CALL_ARGUMENTS] = { 0 };
	struct system_call inner = *call;

	if (!call_is(call, socketcall) || which >= ARRAY_SIZE(wrapped) || !wrapped[which].number ||
	    !task_read_memory(tid, call->arguments[1], arguments,
			      wrapped[which].argument_count * sizeof *arguments))
		return inner;
	inner.number = wrapped[which].number;
	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		inner.arguments[i] = arguments[i];
	return inner;
}
