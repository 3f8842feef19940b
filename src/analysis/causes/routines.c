#include "analysis/causes/routines.h"

#include "base/patterns.h"
#include "base/text.h"
#include "code/flow/callees.h"

static const char *const growing[] = {
	"*_M_realloc_insert*",
	"*_M_realloc_append*",
	"*_M_default_append*",
	"*9_M_mutate*",
	"*__push_back_slow_path*",
	"*__emplace_back_slow_path*",
	"*__grow_by*",
	"*finish_grow*",
	"*grow_amortized*",
	"*grow_one*",
	"*do_reserve_and_handle*",
	"realloc",
	"libc_realloc",
	"int_realloc",
	"runtime.growslice",
};
static const char *const freeing[] = {
	"free",		 "cfree",     "libc_free",	  "int_free*",	     "systrim*",
	"munmap_chunk*", "Zd[la]Pv*", "*__rust_dealloc*", "*__rdl_dealloc*", "rust_dealloc*",
	"rdl_dealloc*",	 "je_*free*", "mi_*free*",	  "tc_free*",	     "tc_delete*",
};
static const char *const allocating[] = {
	"malloc",
	"calloc",
	"memalign",
	"posix_memalign",
	"aligned_alloc",
	"strdup",
	"strndup",
	"libc_[mc]alloc*",
	"libc_memalign",
	"int_malloc",
	"int_memalign",
	"mid_memalign*",
	"malloc_consolidate*",
	"unlink_chunk*",
	"sysmalloc*",
	"tcache_*",
	"Zn[wa][mj]*",
	"*__rust_*alloc*",
	"*__rdl_*alloc*",
	"rust_*alloc*",
	"rdl_*alloc*",
	"je_*alloc*",
	"mi_*alloc*",
	"tc_*alloc*",
	"tc_new*",
	"runtime.mallocgc*",
	"runtime.gcBgMarkWorker*",
	"runtime.gcAssistAlloc*",
};
static const char *const waiting[] = {
	"lll_lock_wait*",	"lll_lock_wake*",	   "lll_unlock_wake*",	    "pthread_cond_*wait*",
	"pthread_cond_signal*", "pthread_cond_broadcast*", "pthread_barrier_wait*", "new_sem_wait_slow*",
	"sched_yield",		"*lock_contended*",	   "*read_contended*",	    "*write_contended*",
	"*3sys*futex_wa[ik]*",	"*5futex5Mutex4wake*",	   "gomp_*barrier_wait*",   "runtime.futex*",
	"sync.*lockSlow",
};
static const char *const locking[] = {
	"pthread_mutex_*lock*", "pthread_rwlock_*lock*", "pthread_spin_*lock", "mtx_*lock",
	"lll_mutex_*lock*",
};
static const char *const filling[] = { "memset*",	 "wmemset*",	    "bzero*",
				       "explicit_bzero", "runtime.memclr*", "runtime.duffzero" };
static const char *const copying[] = {
	"memcpy*", "memmove*", "mempcpy*",  "bcopy",	       "st[rp]cpy*",	   "st[rp]ncpy*",
	"strcat*", "wmemcpy*", "wmemmove*", "runtime.memmove", "runtime.duffcopy",
};
static const char *const computing[] = {
	"div[dt]i3",	 "udiv[dt]i3",	 "mod[dt]i3",  "umod[dt]i3",
	"udivmod[dt]i4", "divmod[dt]i4", "div[sdt]c3", "aeabi_*div*",
};
/* Each also with the ending of another type, as powf, and of a variant, as pow_fma. */
static const char mathematics[] =
	"fmod remainder sqrt cbrt hypot pow exp exp2 exp10 expm1 log log2 log10 log1p "
	"sin cos tan sincos asin acos atan atan2 sinh cosh tanh erf erfc lgamma tgamma";

/* C libraries call one function malloc, __libc_malloc and __GI___libc_malloc. */
static const char *without_prefixes(const char *name)
{
	name += strspn(name, "_");
	if (strncmp(name, "GI_", 3) == 0)
		name += 2 + strspn(name + 2, "_");
	return name;
}

/* A symbol's version is no part of its name. */
static bool is_among(const char *name, const char *const *patterns, size_t count)
{
	char plain[64];
	size_t length = strcspn(name, "@");

	if (!name[length] || length >= sizeof plain)
		return text_matches_any(name, patterns, count);
	memcpy(plain, name, length);
	plain[length] = '\0';
	return text_matches_any(plain, patterns, count);
}

#define IS_AMONG(name, patterns) is_among(name, patterns, ARRAY_SIZE(patterns))

static bool is_mathematics(const char *name)
{
	name += text_starts_with(name, "ieee754_") ? strlen("ieee754_") : 0;
	size_t length = strcspn(name, "_@");

	return text_word_number(mathematics, name, length) >= 0 ||
	       (length > 1 && strchr("fl", name[length - 1]) &&
		text_word_number(mathematics, name, length - 1) >= 0);
}

enum routine_kind routine_kind_of(const char *name)
{
	if (!name)
		return ROUTINE_NONE;
	name = without_prefixes(name);
	return IS_AMONG(name, growing)				   ? ROUTINE_GROW
	       : IS_AMONG(name, freeing)			   ? ROUTINE_FREE
	       : IS_AMONG(name, allocating)			   ? ROUTINE_ALLOCATE
	       : IS_AMONG(name, waiting)			   ? ROUTINE_WAIT
	       : IS_AMONG(name, locking)			   ? ROUTINE_LOCK
	       : IS_AMONG(name, filling)			   ? ROUTINE_FILL
	       : IS_AMONG(name, copying)			   ? ROUTINE_COPY
	       : IS_AMONG(name, computing) || is_mathematics(name) ? ROUTINE_COMPUTE
								   : ROUTINE_NONE;
}

const char *routine_plain_name(const char *name)
{
	if (text_starts_with(name, "_Z") || text_starts_with(name, "_R"))
		return NULL;
	name = without_prefixes(name);
	return name + (text_starts_with(name, "libc_") ? strlen("libc_") : 0);
}

int routine_size_argument(const char *name)
{
	static const char *const first[] = { "malloc", "Zn[wa][mj]*", "*__rust_alloc*" };
	static const char *const second[] = { "realloc", "bzero", "mmap", "mmap64", "munmap" };
	static const char *const third[] = { "memcpy*", "memmove*", "mempcpy*", "memset*", "read",
					     "write",	"pread*",   "pwrite*",	"send",	   "recv" };

	name = without_prefixes(name);
	return IS_AMONG(name, first) ? 0 : IS_AMONG(name, second) ? 1 : IS_AMONG(name, third) ? 2 : -1;
}

enum kernel_entry kernel_entry_of(const char *name)
{
	static const char *const idle[] = { "*_idle", "*idle_enter*", "cpu_startup_entry", "*safe_halt",
					    "mwait_idle*" };
	static const char *const interrupt[] = { "*sysvec_*", "*common_interrupt", "el?_interrupt",
						 "el?t_64_irq*", "do_IRQ" };
	static const char *const fault[] = { "*page_fault", "do_mem_abort", "el0_[di]a",
					     "do_user_addr_fault" };
	static const char *const call[] = { "entry_SYSCALL*", "do_syscall_*", "el0_svc*", "system_call_*" };

	return IS_AMONG(name, call)	   ? ENTRY_CALL
	       : IS_AMONG(name, fault)	   ? ENTRY_FAULT
	       : IS_AMONG(name, interrupt) ? ENTRY_INTERRUPT
	       : IS_AMONG(name, idle)	   ? ENTRY_IDLE
					   : ENTRY_NONE;
}

const char *routine_called(struct image *image, const struct insn *call)
{
	const struct symbol *callee = callee_symbol(image, call);

	return callee ? binary_symbol_name(image->binary, callee) : callee_name(image, call);
}

enum routine_kind routine_wrapped_by(const char *name)
{
	static const char *const of_realloc[] = { "*[Rr]ealloc", "*[Rr]ealloc[_.]", "*[Rr]ealloc.*" };
	static const char *const of_malloc[] = { "*[MmCc]alloc",  "*[MmCc]alloc[_.]", "*[MmCc]alloc.*",
						 "*[Mm]em_alloc", "*MemAlloc",	      "*MallocRaw*",
						 "*MallocZero",	  "xstrdup",	      "l_alloc" };
	static const char *const of_free[] = { "*[Mm]em*[Ff]ree", "*[Mm]em*[Ff]ree.*", "[xz]free",
					       "g_free",	  "*Object_Free",      "*Object_Free.*",
					       "sqlite3_free",	  "*DbFree*",	       "luaM_free_" };

	return !name			    ? ROUTINE_NONE
	       : IS_AMONG(name, of_realloc) ? ROUTINE_GROW
	       : IS_AMONG(name, of_malloc)  ? ROUTINE_ALLOCATE
	       : IS_AMONG(name, of_free)    ? ROUTINE_FREE
					    : ROUTINE_NONE;
}
