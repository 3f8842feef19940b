/*
 * The options that several commands take, each declared once. A command's table names the ones that it has,
 * with the offset of its setting, and with what differs from one command to the next.
 */
#pragma once

#include "cli/options/options.h"

/* clang-format off */
#define SORT_OPTION(at, usual) \
	{ 's', "sort", OPTION_TEXT, at, "KEYS", "what makes a row (" usual ")" }
#define TIME_QUANTUM_OPTION(at) \
	{ 0, "time-quantum", OPTION_DURATION, at, "TIME", "the length of a slice of -s time (100ms)" }
#define COLUMNS_OPTION(at, letter) \
	{ letter, "fields", OPTION_TEXT, at, "KEYS", \
	  "the columns: sort keys, and overhead overhead_children\n" \
	  "latency sample period weight1; a + adds to the usual ones" }
#define SAMPLES_OPTION(at, where) \
	{ 'n', "show-nr-samples", OPTION_FLAG, at, NULL, "show numbers of samples" where }
#define PERIOD_OPTION(at, where) \
	{ 0, "show-total-period", OPTION_FLAG, at, NULL, "show sums of periods" where }
#define GROUP_OPTION(at) \
	{ 0, "group", OPTION_CHOICE, at, NULL, "events side by side (those recorded as a group)" }
#define PERCENT_LIMIT_OPTION(at, what) \
	{ 0, "percent-limit", OPTION_NUMBER, at, "PERCENT", "leave out " what }
#define PERCENTAGE_OPTION(at) \
	{ 0, "percentage", OPTION_TEXT, at, "KIND", "absolute, or relative to what the filters keep" }
#define PERCENT_TYPE_OPTION(at) \
	{ 0, "percent-type", OPTION_TEXT, at, "TYPE", \
	  "local-period (the default), global-period, local-hits\nor global-hits" }
#define SKID_OPTION(at) \
	{ 0, "skid", OPTION_WORD, at, "auto|on|off", \
	  "charge the instruction before the sampled one;\nauto does so for types and fields" }
#define CHILDREN_OPTION(at) \
	{ 0, "children", OPTION_CHOICE, at, NULL, "add what a function's callees cost (yes)" }
#define MAX_STACK_OPTION(at) \
	{ 0, "max-stack", OPTION_COUNT, at, "N", "follow no more frames than this" }
#define INLINE_OPTION(at) \
	{ 0, "inline", OPTION_CHOICE, at, NULL, "show inlined frames (yes)" }
#define FULL_PATHS_OPTION(at) \
	{ 0, "full-source-path", OPTION_FLAG, at, NULL, "whole paths of source files" }
#define SOURCE_OPTION(at) \
	{ 0, "source", OPTION_CLEAR, at, NULL, "show source lines and inlined frames (yes)" }
#define ASM_RAW_OPTION(at) \
	{ 0, "asm-raw", OPTION_FLAG, at, NULL, "show each instruction's bytes" }
#define STDIO_OPTION(at) \
	{ 0, "stdio", OPTION_FLAG, at, NULL, "print text" }
#define JSON_OPTION(at) \
	{ 0, "json", OPTION_FLAG, at, NULL, "print JSON" }
#define TUI_OPTION(at) \
	{ 0, "tui", OPTION_FLAG, at, NULL, "open the browser (the default on a terminal)" }
#define SEPARATOR_OPTION(at) \
	{ 't', "field-separator", OPTION_TEXT, at, "TEXT", \
	  "put this between cells, and do not pad them" }
#define DUMP_OPTION(at) \
	{ 'D', "dump-raw-trace", OPTION_FLAG, at, NULL, "print each record's bytes, and what they mean" }
#define BUILDID_DIR_OPTION(at) \
	{ 0, "buildid-dir", OPTION_TEXT, at, "DIR", "perf's cache of binaries (~/.debug)" }
#define OUTPUT_OPTION(at, usual) \
	{ 'o', "output", OPTION_TEXT, at, "FILE", "the file to write" usual }

/* Filters, whose letters perf's commands do not agree on. Their settings are a struct filter_options. */
#define FILTER_OPTION(letter, name, member, help) \
	{ letter, name, OPTION_TEXT, offsetof(struct filter_options, member), "LIST", help }
#define DSOS_OPTION(letter) FILTER_OPTION(letter, "dsos|dso", dsos, "only these binaries, by name or path")
#define COMMS_OPTION(letter) FILTER_OPTION(letter, "comms|comm", comms, "only threads with these names")
#define SYMBOLS_OPTION(letter) \
	FILTER_OPTION(letter, "symbols", symbols, "only these functions; file://PATH reads a list")
#define CPU_OPTION(letter) FILTER_OPTION(letter, "cpu", cpus, "only these processors, as in 0,2-3")
#define TIME_OPTION(more) \
	{ 0, "time", OPTION_TEXT, offsetof(struct filter_options, times), "RANGES", \
	  "only START,STOP in seconds, or 10%/2, or 0%-10%" more }
/* clang-format on */

/* Whole tables, for a struct filter_options, a struct source_search and a struct disassembler_options. */
extern const struct option filter_options[], source_options[], disassembler_options[];

/* More for a struct filter_options, and two for a struct file_source_options. */
extern const struct option switch_options[], socket_options[], stitch_options[], itrace_options[];
