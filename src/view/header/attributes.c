#include "view/header/attributes.h"

#include <inttypes.h>

#include "base/text.h"

enum attr_form { AS_NUMBER, AS_SIGNED, AS_HEX, AS_BITS, AS_FLAGS, AS_TYPE, AS_CONFIG };

/* Lists of words go by number, from 0. */
#define TYPES "HARDWARE SOFTWARE TRACEPOINT HW_CACHE RAW BREAKPOINT"
#define HARDWARE_EVENTS \
	"CPU_CYCLES INSTRUCTIONS CACHE_REFERENCES CACHE_MISSES BRANCH_INSTRUCTIONS BRANCH_MISSES " \
	"BUS_CYCLES STALLED_CYCLES_FRONTEND STALLED_CYCLES_BACKEND REF_CPU_CYCLES"
#define SOFTWARE_EVENTS \
	"CPU_CLOCK TASK_CLOCK PAGE_FAULTS CONTEXT_SWITCHES CPU_MIGRATIONS PAGE_FAULTS_MIN PAGE_FAULTS_MAJ " \
	"ALIGNMENT_FAULTS EMULATION_FAULTS DUMMY BPF_OUTPUT CGROUP_SWITCHES"
#define SAMPLE_FIELDS_TO_STACK \
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
#define LAST_SAMPLE_FIELDS "PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"

static const struct attr_field {
	const char *name;
	uint8_t offset, size;
	enum attr_form form;
	const char *bits; /* their names */
	const char *order; /* in which those are shown, if it is another */
} attributes[] = {
	{ "type", 0, 4, .form = AS_TYPE },
	{ "size", 4, 4, .form = AS_NUMBER },
	{ "config", 8, 8, .form = AS_CONFIG },
	{ "{ sample_period, sample_freq }", 16, 8, .form = AS_NUMBER },
	{ "sample_type", 24, 8, AS_BITS,
	  SAMPLE_FIELDS_TO_STACK "WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR " LAST_SAMPLE_FIELDS,
	  SAMPLE_FIELDS_TO_STACK "IDENTIFIER REGS_INTR DATA_SRC WEIGHT TRANSACTION " LAST_SAMPLE_FIELDS },
	{ "read_format", 32, 8, AS_BITS, .bits = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST" },
	{ NULL, 40, 8, AS_FLAGS,
	  .bits = "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle "
		  "mmap comm freq inherit_stat enable_on_exec task watermark precise_ip mmap_data "
		  "sample_id_all exclude_host exclude_guest exclude_callchain_kernel "
		  "exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "
		  "namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread "
		  "remove_on_exec sigtrap defer_callchain defer_output" },
	{ "{ wakeup_events, wakeup_watermark }", 48, 4, .form = AS_NUMBER },
	{ "bp_type", 52, 4, .form = AS_NUMBER },
	{ "{ bp_addr, config1 }", 56, 8, .form = AS_HEX },
	{ "{ bp_len, config2 }", 64, 8, .form = AS_HEX },
	{ "branch_sample_type", 72, 8, AS_BITS,
	  .bits = "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
		  "IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS" },
	{ "sample_regs_user", 80, 8, .form = AS_HEX },
	{ "sample_stack_user", 88, 4, .form = AS_NUMBER },
	{ "clockid", 92, 4, .form = AS_SIGNED },
	{ "sample_regs_intr", 96, 8, .form = AS_HEX },
	{ "aux_watermark", 104, 4, .form = AS_NUMBER },
	{ "sample_max_stack", 108, 2, .form = AS_NUMBER },
	{ "aux_sample_size", 112, 4, .form = AS_NUMBER },
	{ "sig_data", 120, 8, .form = AS_NUMBER },
	{ NULL, 116, 4, AS_FLAGS, .bits = "aux_start_paused aux_pause aux_resume" },
};

struct attribute_list {
	struct buffer *out;
	size_t start;
	const char *equals;
	const struct header *header;
	const struct event *event;
};

#define for_each_word(word, length, words) \
	for (const char *word = (words); ((length) = (int)strcspn(word, " ")); \
	     (word) += (length) + ((word)[length] == ' '))

/* False if the list has no word of that number. */
static bool add_word(struct buffer *out, const char *prefix, const char *words, uint64_t number)
{
	int length;

	for_each_word (word, length, words)
		if (!number--) {
			buffer_printf(out, "%s%.*s", prefix, length, word);
			return true;
		}
	return false;
}

static void begin_field(const struct attribute_list *list, const char *name, int length)
{
	buffer_printf(list->out, "%s%.*s%s", list->out->size > list->start ? ", " : "", length, name,
		      list->equals);
}

static void add_flags(const struct attribute_list *list, const struct attr_field *attribute, uint64_t word)
{
	bool swap = list->header->swap;
	unsigned bit = 0;
	int length;

	if (swap != HOST_IS_BIG_ENDIAN)
		word <<= 64 - 8 * attribute->size;
	for_each_word (name, length, attribute->bits) {
		unsigned width = text_starts_with(name, "precise_ip") ? 2 : 1;
		uint64_t value = bit_field(word, bit, width, swap);

		if (value) {
			begin_field(list, name, length);
			buffer_decimal(list->out, value, 0);
		}
		bit += width;
	}
}

static void add_bits(struct buffer *out, const struct attr_field *attribute, uint64_t value)
{
	size_t start = out->size;
	int length;

	for_each_word (name, length, attribute->order ?: attribute->bits)
		if (value & BIT(text_word_number(attribute->bits, name, (size_t)length)))
			buffer_printf(out, "%s%.*s", out->size > start ? "|" : "", length, name);
}

static bool add_generic_name(struct buffer *out, const struct event *event)
{
	uint32_t config = (uint32_t)event->config;

	if (event->type == EVENT_HARDWARE)
		return add_word(out, "PERF_COUNT_HW_", HARDWARE_EVENTS, config);
	return add_word(out, "PERF_COUNT_HW_CACHE_RESULT_", "ACCESS MISS", config >> 16 & 0xff) &&
	       add_word(out, " | PERF_COUNT_HW_CACHE_OP_", "READ WRITE PREFETCH", config >> 8 & 0xff) &&
	       add_word(out, " | PERF_COUNT_HW_CACHE_", "L1D L1I LL DTLB ITLB BPU NODE", config & 0xff);
}

static bool add_config_name(struct buffer *out, const struct event *event)
{
	if (event->type == EVENT_SOFTWARE)
		return add_word(out, "PERF_COUNT_SW_", SOFTWARE_EVENTS, event->config);
	if (event->type == EVENT_TRACEPOINT) {
		const char *colon = strchr(event->recorded_name, ':');

		if (colon)
			buffer_add(out, event->recorded_name,
				   (size_t)(colon + 1 - event->recorded_name) + strcspn(colon + 1, ":/"));
		return colon;
	}
	bool names_pmu = event->config >> 32 && event->pmu;

	if (names_pmu)
		buffer_printf(out, "%s/", event->pmu);
	bool is_named =
		(event->type == EVENT_HARDWARE || event->type == EVENT_CACHE) && add_generic_name(out, event);
	buffer_text(out, names_pmu ? "/" : "");
	return is_named;
}

static bool add_type_name(struct buffer *out, const struct event *event)
{
	if (!event->pmu || (event->type != EVENT_RAW && event->type <= EVENT_BREAKPOINT))
		return add_word(out, "PERF_TYPE_", TYPES, event->type);
	buffer_text(out, event->pmu);
	return true;
}

static void add_in_brackets(const struct attribute_list *list, typeof(add_type_name) *add)
{
	size_t start = list->out->size;

	buffer_text(list->out, " (");
	if (add(list->out, list->event))
		buffer_char(list->out, ')');
	else
		list->out->size = start;
}

static void add_field(const struct attribute_list *list, const struct attr_field *attribute, uint64_t value)
{
	enum attr_form form = attribute->form;

	begin_field(list, attribute->name, (int)strlen(attribute->name));
	if (form == AS_BITS)
		add_bits(list->out, attribute, value);
	else if (form == AS_SIGNED)
		buffer_printf(list->out, "%d", (int32_t)value);
	else
		buffer_printf(list->out, form == AS_HEX || form == AS_CONFIG ? "%#" PRIx64 : "%" PRIu64,
			      value);
	if (form == AS_TYPE || form == AS_CONFIG)
		add_in_brackets(list, form == AS_TYPE ? add_type_name : add_config_name);
}

void attributes_describe(struct buffer *out, const struct header *header, size_t event, const char *equals)
{
	const struct attribute_list list = { out, out->size, equals, header, header->events.items[event] };
	struct reader attr = reader_of(header->attrs.items[event].attr, header->swap != HOST_IS_BIG_ENDIAN);

	array_for_each (attribute, attributes, ARRAY_SIZE(attributes)) {
		struct reader in = reader_from(attr, attribute->offset);
		uint64_t value = reader_uint(&in, attribute->size);

		if (attribute->form == AS_FLAGS)
			add_flags(&list, attribute, value);
		else if (value || attribute->form == AS_TYPE || attribute->form == AS_CONFIG)
			add_field(&list, attribute, value);
	}
}

void group_describe(struct buffer *out, const struct header *header, const struct event *leader)
{
	buffer_text(out, leader->group_name ?: "");
	for (uint32_t i = 0; i < leader->group_size; i++)
		buffer_printf(out, "%c%s", i ? ',' : '{',
			      header->events.items[leader->index + i]->recorded_name);
	buffer_char(out, '}');
}
