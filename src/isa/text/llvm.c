/* LLVM's C interface, which has not changed since long before the oldest version that is looked for. */
#include <dlfcn.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"
#include "isa/text/backend.h"

enum { OLDEST_VERSION = 14, NEWEST_VERSION = 40 };
enum { HEX_IMMEDIATES = 2, OTHER_SYNTAX = 4 };

struct llvm {
	void *handle;
	int version;
	void *(*create)(const char *triple, const char *cpu, const char *features, void *user, int tag,
			void *operand_callback, void *symbol_callback);
	int (*set_options)(void *context, uint64_t options);
	size_t (*disassemble)(void *context, const uint8_t *code, uint64_t size, uint64_t address, char *text,
			      size_t room);
	void (*dispose)(void *context);
	void (*parse_options)(int count, const char *const *arguments, const char *overview);
};

static const struct import imports[] = {
	{ "LLVMCreateDisasmCPUFeatures", offsetof(struct llvm, create) },
	{ "LLVMSetDisasmOptions", offsetof(struct llvm, set_options) },
	{ "LLVMDisasmInstruction", offsetof(struct llvm, disassemble) },
	{ "LLVMDisasmDispose", offsetof(struct llvm, dispose) },
	{ "LLVMParseCommandLineOptions", offsetof(struct llvm, parse_options) },
	{ NULL, 0 },
};

/*
 * What later versions know beyond a spelling's own features. LLVM complains on stderr of a name that it does
 * not know. RISC-V's other extensions share their encodings with these.
 */
static const struct addition {
	const char *target;
	int version;
	const char *features, *cpu;
} additions[] = {
	{ "AArch64", 15, .features = "+all" },
	{ "ARM", 14, .features = "+v8.8a,+dotprod,+fullfp16,+fp16fml,+bf16,+i8mm,+aes,+sha2,+crc" },
	{ "LoongArch", 18, .features = "+lsx,+lasx,+lbt,+lvz" },
	{ "RISCV", 14, .features = "+zbkb,+zbkx,+zkn,+zks" },
	{ "RISCV", 15, .features = "+zihintpause,+zicbom,+zicbop,+zicboz" },
	{ "RISCV", 17, .features = "+zcb,+zawrs,+zvfh" },
	{ "RISCV", 18,
	  .features = "+zicond,+zfa,+zihintntl,+zvbb,+zvbc,+zvkg,+zvkned,+zvknhb,+zvksed,+zvksh" },
	{ "RISCV", 19, .features = "+zimop,+zcmop,+zabha,+zfbfmin,+zvfbfmin,+zvfbfwma" },
	{ "RISCV", 20, .features = "+zacas" },
	{ "SystemZ", 20, .cpu = "arch15" },
};

/* Distributions, and LLVM itself over the years, have named the file in these ways. */
static void *open_version(int version, struct llvm *llvm)
{
	static const char *const around[][2] = {
		{ ".so.", ".1" }, { "-", ".so.1" }, { "-", ".so" }, { ".so.", "" }
	};
	void *handle = NULL;
	char file[32];

	for (size_t i = 0; !handle && i < ARRAY_SIZE(around); i++) {
		snprintf(file, sizeof file, "libLLVM%s%d%s", around[i][0], version, around[i][1]);
		handle = library_open(file, imports, llvm);
	}
	return handle;
}

static struct error *load(void **library)
{
	struct llvm *llvm = *library = xcalloc(1, sizeof *llvm);

	for (int version = NEWEST_VERSION; !llvm->handle && version >= OLDEST_VERSION; version--)
		llvm->handle = open_version(llvm->version = version, llvm);
	if (!llvm->handle)
		return error_create("no libLLVM of version %d or later is installed", OLDEST_VERSION);
	/* Without this, POWER's registers are bare numbers. */
	if (dlsym(llvm->handle, "LLVMInitializePowerPCTargetMC"))
		llvm->parse_options(2, (const char *[]){ "hotlens", "-ppc-asm-full-reg-names" }, NULL);
	return NULL;
}

static bool initialize_target(const struct llvm *llvm, const char *target)
{
	static const char *const parts[] = { "TargetInfo", "TargetMC", "Disassembler" };
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		snprintf(name, sizeof name, "LLVMInitialize%s%s", target, parts[i]);
		void (*initialize)(void) = (void (*)(void))dlsym(llvm->handle, name);
		if (!initialize)
			return false;
		initialize();
	}
	return true;
}

static void *create_for(const struct llvm *llvm, const struct isa_syntax *spelling)
{
	const char *cpu = spelling->llvm_cpu ? spelling->llvm_cpu : "";
	struct buffer features = { 0 };

	buffer_text(&features, spelling->llvm_features ? spelling->llvm_features : "");
	array_for_each (more, additions, ARRAY_SIZE(additions)) {
		if (more->version > llvm->version || !text_equal(more->target, spelling->llvm_target))
			continue;
		if (more->cpu)
			cpu = more->cpu;
		else
			buffer_printf(&features, "%s%s", features.size ? "," : "", more->features);
	}
	void *context = llvm->create(spelling->llvm_triple ? spelling->llvm_triple : spelling->triple, cpu,
				     buffer_string(&features), NULL, 0, NULL, NULL);
	buffer_deinit(&features);
	return context;
}

static void *create_context(const struct text_job *job)
{
	const struct isa_syntax *spelling = job->runs->spelling;
	const struct llvm *llvm = job->library;
	void *context = NULL;

	pthread_mutex_lock(job->settings->lock);
	if (spelling->llvm_target && initialize_target(llvm, spelling->llvm_target))
		context = create_for(llvm, spelling);
	if (context && spelling->is_x86) {
		/* A change of syntax undoes the other options. */
		llvm->set_options(context, job->settings->intel ? OTHER_SYNTAX : 0);
		llvm->set_options(context, HEX_IMMEDIATES);
	}
	pthread_mutex_unlock(job->settings->lock);
	return context;
}

static struct error *spell(const struct text_job *job)
{
	const struct llvm *llvm = job->library;
	void *context = NULL;
	char line[256];

	array_for_each (run, job->runs, job->count) {
		if (!context && !(context = create_context(job)))
			return error_create("this libLLVM does not know the architecture");
		for (size_t i = 0; i < run->count;) {
			struct span code = run_code_at(run, i);
			size_t length = llvm->disassemble(context, code.data, code.size,
							  run->insns[i].address, line, sizeof line);

			i += run_offer(run, i, length, line, job->arena);
		}
		if (run->spelling->has_state || run == &job->runs[job->count - 1]) {
			llvm->dispose(context);
			context = NULL;
		}
	}
	return NULL;
}

const struct backend backend_llvm = { "llvm", true, load, spell };
