/*
 * The loader of BPF programs. `perf record` keeps in its header what the kernel tells of each: the machine
 * code of its functions, and their lines, whose file names and text are strings of the program's BTF.
 */
#include "binary/kernel/bpf.h"

#include <linux/bpf.h>
#include <linux/btf.h>

#include "binary/kernel/kernel.h"

#define INFO_U32(program, member) field((program)->info, offsetof(struct bpf_prog_info, member), 4)
#define INFO_U64(program, member) field((program)->info, offsetof(struct bpf_prog_info, member), 8)

/* The arrays that a program may come with, by their bits in `present`. */
enum bpf_array {
	ARRAY_CODE = 0,
	ARRAY_ADDRESSES = 3,
	ARRAY_SIZES = 4,
	ARRAY_FUNCTIONS = 5,
	ARRAY_LINES = 6,
	ARRAY_LINE_ADDRESSES = 7,
	ARRAY_TAGS = 8
};

/* The kernel's struct bpf_prog_info, of any length, with offsets into `data` where it had pointers. */
struct bpf_program_info {
	struct reader info, data;
	uint64_t present;
};

static uint64_t field(struct reader structure, size_t offset, unsigned size)
{
	reader_seek(&structure, offset);
	return reader_uint(&structure, size);
}

static struct reader array(const struct bpf_program_info *program, enum bpf_array which, uint64_t offset,
			   uint64_t size)
{
	struct reader data = reader_from(program->data, offset);

	return reader_part(&data, program->present & BIT(which) ? size : 0);
}

static struct bpf_program_info read_program(struct reader *in)
{
	uint32_t info_size = reader_u32(in), data_size = reader_u32(in);
	struct bpf_program_info program = { .present = reader_u64(in) };

	program.info = reader_part(in, info_size);
	program.data = reader_part(in, data_size);
	return program;
}

/* `member` is where the header has a section's offset, and then its size. */
static struct reader btf_section(struct reader btf, size_t member)
{
	uint64_t size = field(btf, member + sizeof(uint32_t), 4);

	reader_seek(&btf, field(btf, offsetof(struct btf_header, hdr_len), 4) + field(btf, member, 4));
	return reader_part(&btf, size);
}

static struct span strings_of(struct reader btf)
{
	struct reader strings = btf_section(btf, offsetof(struct btf_header, str_off));

	return reader_span(&strings, reader_left(&strings));
}

static struct span btf_strings(const struct binary_search *search, uint32_t wanted)
{
	struct reader in = reader_of(search->bpf_types, search->big_endian);

	for (uint32_t count = reader_u32(&in); count && !in.failed; count--) {
		uint32_t id = reader_u32(&in);
		struct reader btf = reader_part(&in, reader_u32(&in));

		if (id == wanted)
			return strings_of(btf);
	}
	return (struct span){ 0 };
}

static const char *btf_string_at(struct span strings, uint32_t offset)
{
	struct reader in = reader_from(reader_of(strings, false), offset);

	return reader_string(&in);
}

static void add_lines(struct binary *binary, const struct bpf_program_info *program, struct range function)
{
	struct span strings = btf_strings(binary->finder->search, INFO_U32(program, btf_id));
	uint64_t count = INFO_U32(program, nr_line_info), size = INFO_U32(program, line_info_rec_size);
	struct reader lines = array(program, ARRAY_LINES, INFO_U64(program, line_info), count * size);
	struct reader addresses = array(program, ARRAY_LINE_ADDRESSES, INFO_U64(program, jited_line_info),
					INFO_U32(program, nr_jited_line_info) * sizeof(uint64_t));

	while (reader_left(&lines) && reader_left(&addresses)) {
		struct reader entry = reader_part(&lines, size);
		struct code_line line = { .address = reader_u64(&addresses) };

		reader_u32(&entry); /* the place in the BPF instructions */
		line.file = btf_string_at(strings, reader_u32(&entry));
		line.text = btf_string_at(strings, reader_u32(&entry));
		line.line = BPF_LINE_INFO_LINE_NUM(reader_u32(&entry));
		if (*line.file && range_contains(function, line.address))
			vec_push(&binary->lines, line);
	}
}

/* Addresses are used again once a program is unloaded, so the tag in the name has to agree too. */
static bool bears_tag(const char *name, struct span tag)
{
	struct build_id id = build_id_of(tag);

	return strstr(name, build_id_text(&id).hex);
}

/* Each has an entry for each of a program's functions. */
struct function_arrays {
	struct reader addresses, sizes, tags;
};

static struct function_arrays function_arrays_of(const struct bpf_program_info *program)
{
	uint64_t count = INFO_U32(program, nr_jited_ksyms);

	return (struct function_arrays){
		array(program, ARRAY_ADDRESSES, INFO_U64(program, jited_ksyms), count * sizeof(uint64_t)),
		array(program, ARRAY_SIZES, INFO_U64(program, jited_func_lens), count * sizeof(uint32_t)),
		array(program, ARRAY_TAGS, INFO_U64(program, prog_tags), count * BPF_TAG_SIZE),
	};
}

/* The code of the requested function, if it is one of this program's. */
static struct span find_code(const struct binary_request *request, const struct bpf_program_info *program)
{
	struct function_arrays arrays = function_arrays_of(program);
	struct reader code = array(program, ARRAY_CODE, INFO_U64(program, jited_prog_insns),
				   INFO_U32(program, jited_prog_len));

	while (reader_left(&arrays.addresses)) {
		struct span bytes = reader_span(&code, reader_u32(&arrays.sizes)),
			    tag = reader_span(&arrays.tags, BPF_TAG_SIZE);

		if (reader_u64(&arrays.addresses) == request->start && bears_tag(request->path, tag))
			return bytes;
	}
	return (struct span){ 0 };
}

void load_bpf(struct binary *binary)
{
	const struct binary_search *search = binary->finder->search;
	const struct binary_request *request = &binary->request;
	struct reader in = reader_of(search->bpf_programs, search->big_endian);
	struct range addresses = { request->start, request->start + request->size };
	struct span code = { 0 };

	for (uint32_t count = reader_u32(&in); count && !in.failed && !code.size; count--) {
		struct bpf_program_info program = read_program(&in);

		code = find_code(request, &program);
		if (code.size) {
			addresses.end = addresses.start + code.size;
			add_lines(binary, &program, addresses);
		}
	}
	add_generated_function(binary, request->path, addresses, code);
	finish_generated_code(binary);
	binary->format.is_kernel = true;
	binary->is_verified = true;
	if (!code.size)
		binary->problem =
			xasprintf("%s: the recording does not hold its code; perf keeps that of BPF programs "
				  "if it records to a file, as root, and without --no-bpf-event",
				  request->path);
}

const char *bpf_outside_name(struct binary *binary, uint64_t address, uint64_t *offset)
{
	const struct kernel_view *view = kernel_view_get(binary->finder);
	const struct kernel_part *kernel = view ? kernel_view_part(view, "") : NULL;
	uint64_t bias;

	/* Only the kernel proper moves as one from boot to boot. */
	if (!kernel || !kernel_view_bias(view, binary->finder->search->kernel, &bias) ||
	    !range_contains(kernel->code, address + bias))
		return NULL;
	return kernel_view_name(view, address + bias, offset);
}

struct btf_type_name {
	struct btf_type_key {
		uint32_t btf, type;
	} key;
	const char *name;
};

/* How many words follow a type of each kind: once, and for each of its members. */
static uint64_t words_after_type(uint32_t info)
{
	enum { KIND_DECL_TAG = 17, KIND_ENUM64 = 19, KINDS = 32 };
	static const uint8_t once[KINDS] = {
		[BTF_KIND_INT] = 1, [BTF_KIND_ARRAY] = 3, [BTF_KIND_VAR] = 1, [KIND_DECL_TAG] = 1
	};
	static const uint8_t each[KINDS] = {
		[BTF_KIND_STRUCT] = 3,	   [BTF_KIND_UNION] = 3,   [BTF_KIND_ENUM] = 2,
		[BTF_KIND_FUNC_PROTO] = 2, [BTF_KIND_DATASEC] = 3, [KIND_ENUM64] = 3
	};
	unsigned kind = info >> 24 & (KINDS - 1);

	return once[kind] + each[kind] * (uint64_t)(uint16_t)info;
}

static void read_type_names(struct table *names, struct reader in)
{
	for (uint32_t count = reader_u32(&in); count && !in.failed; count--) {
		struct btf_type_key key = { reader_u32(&in), 1 };
		struct reader btf = reader_part(&in, reader_u32(&in));
		struct reader types = btf_section(btf, offsetof(struct btf_header, type_off));

		for (struct span strings = strings_of(btf); reader_left(&types); key.type++) {
			uint32_t name = reader_u32(&types), info = reader_u32(&types);

			if (BTF_INFO_KIND(info) == BTF_KIND_FUNC)
				((struct btf_type_name *)table_insert(names, &key, NULL))->name =
					btf_string_at(strings, name);
			reader_skip(&types, (1 + words_after_type(info)) * sizeof(uint32_t));
		}
	}
}

size_t bpf_list_functions(struct reader programs, struct reader types, struct bpf_function **functions,
			  struct arena *arena)
{
	struct table names = TABLE_OF(struct btf_type_name, key);
	VEC(struct bpf_function) list = { 0 };

	read_type_names(&names, types);
	for (uint32_t left = reader_u32(&programs); left && !programs.failed; left--) {
		struct bpf_program_info program = read_program(&programs);
		struct function_arrays arrays = function_arrays_of(&program);
		uint64_t count = INFO_U32(&program, nr_jited_ksyms),
			 size = INFO_U32(&program, func_info_rec_size);
		struct reader described =
			array(&program, ARRAY_FUNCTIONS, INFO_U64(&program, func_info), count * size);
		struct reader own = reader_from(program.info, offsetof(struct bpf_prog_info, name));
		const char *own_name = count == 1 ? reader_string(&own) : "F";

		for (uint32_t index = 0; reader_left(&arrays.addresses); index++) {
			struct btf_type_key key = { INFO_U32(&program, btf_id),
						    field(reader_part(&described, size),
							  offsetof(struct bpf_func_info, type_id), 4) };
			const struct btf_type_name *typed = table_find(&names, &key);
			const char *name = typed ? typed->name : own_name;
			struct build_id tag = build_id_of(reader_span(&arrays.tags, BPF_TAG_SIZE));

			vec_push(&list, (struct bpf_function){ INFO_U32(&program, id), index,
							       arena_printf(arena, "bpf_prog_%s%s%.512s",
									    build_id_text(&tag).hex,
									    *name ? "_" : "", name),
							       reader_u64(&arrays.addresses),
							       reader_u32(&arrays.sizes), count == 1 });
		}
	}
	table_deinit(&names);
	*functions = vec_move_to_arena(&list, arena);
	return list.count;
}
