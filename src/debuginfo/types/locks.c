#include "debuginfo/types/locks.h"

#include "base/patterns.h"
#include "base/text.h"

/* A lock of the user's own making is no larger than this. */
enum { LARGEST_OWN_LOCK = 64 };

static bool is_standard_lock(const char *name)
{
	static const char *const patterns[] = {
		"pthread_mutex_t",
		"pthread_rwlock_t",
		"pthread_cond_t",
		"pthread_spinlock_t",
		"pthread_barrier_t",
		"pthread_barrier",
		"pthread_once_t",
		"__pthread_mutex_s",
		"__pthread_rwlock_arch_t",
		"__pthread_cond_s",
		"sem_t",
		"new_sem",
		"mtx_t",
		"cnd_t",
		"__libc_lock_*t",
		"_IO_lock_t",
		"omp_*lock_t",
		"std::*mutex",
		"std::*mutex_base",
		"std::*shared_mutex_*",
		"std::*condition_variable*",
		"std::__condvar",
		"std::*semaphore",
		"std::*latch",
		"std::*barrier",
		"*::Mutex",
		"*::RwLock",
		"*::Condvar",
		"*::RawMutex",
		"*::RawRwLock",
		"std::*::ReentrantLock",
		"std::*::Barrier",
		"sync.Mutex",
		"sync.RWMutex",
		"sync.Cond",
		"internal/sync.Mutex",
		"mutex",
		"rt_mutex",
		"semaphore",
		"rw_semaphore",
	};

	return text_matches_any(name, patterns, ARRAY_SIZE(patterns));
}

static bool is_called_lock(const char *name)
{
	static const char *const patterns[] = {
		"*[Mm]utex", "*[Mm]utex_t", "*spinlock", "*spinlock_t", "*Spinlock", "*rwlock",
		"*rwlock_t", "*seqlock_t",  "*_lock",	 "*_lock_t",	"*Lock",     "*[Ss]emaphore",
	};

	return text_matches_any(name, patterns, ARRAY_SIZE(patterns));
}

/* Such as a lock with what it guards, whatever that is called. */
static bool holds_more_than_lock(const struct type *type)
{
	if (type->size > LARGEST_OWN_LOCK)
		return true;
	for (uint32_t i = 0; type->kind == TYPE_STRUCT && type->member_count > 1 && i < type->member_count;
	     i++)
		if (type_is_aggregate(type_element(type->members[i].type)) && type->members[i].name &&
		    type->members[i].type->size > sizeof(uint64_t))
			return true;
	return false;
}

const char *type_as_lock(const struct type *type)
{
	char plain[128];

	for (;; type = type->target) {
		const char *name = type->name ? type_name_without_keyword(type->name) : "";
		size_t length = MIN(strcspn(name, "<"), sizeof plain - 1);

		memcpy(plain, name, length);
		plain[length] = '\0';
		if (type->bare->kind != TYPE_POINTER &&
		    (is_standard_lock(plain) || (is_called_lock(plain) && !holds_more_than_lock(type->bare))))
			return type->name;
		if (type == type->bare)
			return NULL;
	}
}

bool function_works_on_lock(const char *name)
{
	static const char *const patterns[] = {
		"pthread_mutex_*",
		"pthread_rwlock_*",
		"pthread_cond_*",
		"pthread_spin_*",
		"pthread_barrier_*",
		"sem_*wait*",
		"sem_post*",
		"new_sem_*",
		"mtx_*lock*",
		"lll_*",
		"condvar_*",
		"futex_abstimed_wait*",
		"gomp_mutex_*",
		"omp_*set_*lock",
		"std::sys::*::Mutex::*",
		"std::sys::*::RwLock::*",
		"<std::sys::*::Mutex>::*",
		"<std::sys::*::RwLock>::*",
	};

	name += text_starts_with(name, "__GI_") ? strlen("__GI_") : 0;
	return text_matches_any(name + strspn(name, "_"), patterns, ARRAY_SIZE(patterns));
}
