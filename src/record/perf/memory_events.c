#include "record/perf/memory_events.h"

#include <dirent.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define LEAST_LATENCY "30" /* in cycles; a quicker load came from a near cache */

enum pmu_kind { KIND_CORE, KIND_IBS, KIND_IBS_OF_USER, KIND_SPE };

static bool pmu_has(const char *pmu, const char *file)
{
	char *path = xasprintf(PMU_FOLDER "/%s/%s", pmu, file);
	bool is_there = access(path, F_OK) == 0;

	free(path);
	return is_there;
}

/* Intel has a PMU for each kind of core, with a threshold and PEBS. POWER's has neither. */
static void add_core_events(struct buffer *list, const char *pmu)
{
	bool is_intel = pmu_has(pmu, "format/ldlat");
	const char *threshold = is_intel ? ",ldlat=" LEAST_LATENCY : "", *precise = is_intel ? "P" : "";

	if (!pmu_has(pmu, "events/mem-loads"))
		return;
	if (pmu_has(pmu, "events/mem-loads-aux"))
		buffer_printf(list, ",{%s/mem-loads-aux/,%s/mem-loads%s/}:P", pmu, pmu, threshold);
	else
		buffer_printf(list, ",%s/mem-loads%s/%s", pmu, threshold, precise);
	if (pmu_has(pmu, "events/mem-stores"))
		buffer_printf(list, ",%s/mem-stores/%s", pmu, precise);
}

/* Each event is added with a comma before it. */
static void add_events(struct buffer lists[MEMORY_CHOICES], const char *pmu)
{
	add_core_events(&lists[KIND_CORE], pmu);
	if (text_equal(pmu, "ibs_op"))
		buffer_text(&lists[KIND_IBS], ",ibs_op//");
	/* IBS cannot leave the kernel out, as an ordinary user must; newer kernels do that for it. */
	if (text_equal(pmu, "ibs_op") && pmu_has(pmu, "format/swfilt"))
		buffer_text(&lists[KIND_IBS_OF_USER], ",ibs_op/swfilt=1/u");
	/* perf takes one trace at a time. */
	if (text_starts_with(pmu, "arm_spe") && !lists[KIND_SPE].size)
		buffer_printf(&lists[KIND_SPE],
			      ",%s/ts_enable=1,load_filter=1,store_filter=1,min_latency=" LEAST_LATENCY "/",
			      pmu);
}

size_t memory_events_find(struct memory_events choices[MEMORY_CHOICES])
{
	struct buffer lists[MEMORY_CHOICES] = { 0 };
	struct dirent **pmus = NULL;
	int pmu_count = scandir(PMU_FOLDER, &pmus, NULL, alphasort);
	size_t count = 0;

	for (int i = 0; i < pmu_count; i++) {
		add_events(lists, pmus[i]->d_name);
		free(pmus[i]);
	}
	free(pmus);
	for (enum pmu_kind kind = KIND_CORE; kind <= KIND_SPE; kind++) {
		if (lists[kind].size && lists[kind].size <= EVENT_LIST_SIZE) {
			memcpy(choices[count].list, buffer_string(&lists[kind]) + 1, lists[kind].size);
			choices[count++].is_trace = kind == KIND_SPE;
		}
		buffer_deinit(&lists[kind]);
	}
	return count;
}
