/* What a thread was doing, with --wall. */
#include "profile/fields.h"
#include "profile/waits.h"
#include "view/dimensions/dimension.h"

static void state_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, state_name((enum thread_state_kind) * value));
}

static void lock_text(KEY_INPUTS, struct buffer *out)
{
	const struct wait_site *site = profile_wait_site(context->profile, *value);

	buffer_text(out, site && site->lock ? site->lock : "-");
}

static void idle_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, profile_wait_is_idle(context->profile, *value) ? "idle" : "-");
}

const struct dimension waiting_dimensions[] = {
	{ "state", "State", field_value, state_text, KEY_NEEDS_WALL, .field = &field_state },
	{ "lock", "Lock", NULL, lock_text, KEY_NEEDS_WALL, .field = &field_wait },
	{ "idle", "Idle", NULL, idle_text, KEY_NEEDS_WALL, .field = &field_wait },
	{ 0 },
};
