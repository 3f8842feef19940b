/*
 * confine CALL COMMAND...: runs a command as an ordinary user to whom one system call, perf_event_open or
 * ptrace, is denied, as in a container. Only the command and its children are affected.
 */
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static int deny(unsigned call)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int become_ordinary(void)
{
	return geteuid() == 0 && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY));
}

int main(int count, char **words)
{
	if (count < 3)
		return 2;
	if (!become_ordinary() && !deny(strcmp(words[1], "ptrace") == 0 ? SYS_ptrace : SYS_perf_event_open))
		execvp(words[2], words + 2);
	perror("confine");
	return 125;
}
