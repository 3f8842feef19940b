#include "cli/layout_advice.h"

struct error *layout_advice_make(struct layout_view *view, struct input *input,
				 const struct layout_options *options)
{
	struct profile_spec spec = { 0 };
	struct observations observations;
	struct attribution attribution;
	struct evidence evidence;

	*view = (struct layout_view){ 0 };
	input->code.keeps_functions = true;
	layout_view_ask(&spec, input_info(input)->header);
	struct sample_consumer observer =
		evidence_begin(&evidence, &input->file.source, &input->code, STACKS_OF_RUNTIME);
	struct error *error = count_with_addresses(&input->profile, &observations, &input->file.source,
						   &input->code, &spec, &observer);
	evidence_end(&evidence);
	if (!error) {
		attribution_init(&attribution, &input->code, &input->profile,
				 (struct attribution_options){ .finds_types = true });
		error = layout_view_build(view, &input->code, &attribution, &observations, &evidence,
					  options);
		attribution_deinit(&attribution);
	}
	evidence_deinit(&evidence);
	vec_deinit(&observations.list);
	spec_deinit(&spec);
	return error;
}
