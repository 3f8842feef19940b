#include "cli/findings.h"

struct error *findings_make(struct why_view *view, struct input *input, const struct why_options *options)
{
	struct profile_spec spec = { 0 };
	struct evidence evidence;

	*view = (struct why_view){ 0 };
	input->code.keeps_functions = true;
	evidence_ask(&spec, input_info(input)->header);
	struct sample_consumer observer =
		evidence_begin(&evidence, &input->file.source, &input->code, STACKS_OF_ALL);
	struct error *error = count_samples(&input->profile, &input->file.source, &input->code,
					    (struct count_request){ &spec, .observers = { &observer } });

	evidence_end(&evidence);
	if (!error)
		error = why_view_build(view, &input->code, &input->profile, &evidence, options);
	evidence_deinit(&evidence);
	spec_deinit(&spec);
	return error;
}

struct error *second_reading_count(struct second_reading *reading, const struct why_options *options)
{
	struct error *error = findings_make(&reading->view, &reading->input, options);

	if (!error)
		cause_sites_init(&reading->sites, &reading->view.findings);
	return error;
}

struct error *second_reading_open(struct second_reading *reading, const struct input_request *request,
				  const struct why_options *options)
{
	*reading = (struct second_reading){ 0 };
	return input_open(&reading->input, request) ?: second_reading_count(reading, options);
}

void second_reading_close(struct second_reading *reading)
{
	cause_sites_deinit(&reading->sites);
	why_view_deinit(&reading->view);
	input_close(&reading->input);
}
