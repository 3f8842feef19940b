#include "cli/commands.h"

struct error *run_command(UNUSED struct session *session, UNUSED char **words)
{
	return error_create("not built yet");
}
