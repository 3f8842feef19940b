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
					    (struct count_request){ &spec, .observer = &observer });

	evidence_end(&evidence);
	if (!error)
		error = why_view_build(view, &input->code, &input->profile, &evidence, options);
	evidence_deinit(&evidence);
	spec_deinit(&spec);
	return error;
}
