#include "view/listing/branches.h"

struct line_paths line_paths_of(const struct listing_costs *costs, uint32_t line)
{
	if (!costs->paths)
		return (struct line_paths){ .cycles = NAN };
	const struct path_insn *own = &costs->paths->insns[line];
	const struct path_insn *end = own->run_count || own->last_covering == NO_INDEX
					      ? own
					      : &costs->paths->insns[own->last_covering];
	struct run sum = path_runs_sum(own->runs, own->run_count, 0, NULL);

	return (struct line_paths){ own->executed, path_runs_ipc(end->runs, end->run_count),
				    run_average_cycles(&sum), sum.min_cycles, sum.max_cycles };
}

struct loop_paths loop_paths_of(const struct path_loop *loop)
{
	struct trip_count count = path_loop_trips(loop);

	return (struct loop_paths){
		.trips = count.kind == TRIPS_COUNTED || count.kind == TRIPS_ESTIMATED ? count.trips : NAN,
		.cycles = loop->timed_trips > 0 ? loop->cycles / loop->timed_trips : NAN,
		.more_than = count.kind == TRIPS_MORE_THAN ? count.trips : NAN,
		.is_estimate = count.kind == TRIPS_ESTIMATED,
	};
}

struct function_paths function_paths_of(const struct listing_costs *costs)
{
	if (!costs->paths || costs->only_inlined)
		return (struct function_paths){ NAN, NAN };
	return (struct function_paths){ costs->paths->cycles ? paths_ipc(costs->paths) : NAN,
					percent_of(costs->paths->covered,
						   costs->listing->function.insn_count) };
}

double run_ipc(const struct path_run *run)
{
	double ipc = path_runs_ipc(run, 1);

	return ipc > 0 ? ipc : NAN;
}
