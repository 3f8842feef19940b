/* The four members that expire() needs lie in four cache lines. `hotlens layout` puts them in one. */
#include <stdint.h>
#include <stdio.h>

enum { SESSIONS = 100000, SWEEPS = 100 };

struct session {
	uint64_t last_seen; /* in ticks */
	char user[56];
	uint32_t timeout;
	char address[46];
	uint16_t port;
	uint64_t bytes_in, bytes_out;
	char agent[48];
	uint8_t is_open;
	char cookie[32];
	uint64_t opened_at;
	uint32_t expiries;
	char language[12];
};

struct session sessions[SESSIONS] __attribute__((aligned(64)));

__attribute__((noinline)) static uint64_t expire(uint64_t now)
{
	uint64_t expired = 0;

	for (struct session *session = sessions; session < sessions + SESSIONS; session++) {
		uint32_t is_due = session->is_open & (now - session->last_seen > session->timeout);

		session->expiries += is_due;
		expired += is_due;
	}
	return expired;
}

int main(void)
{
	uint64_t expired = 0;

	for (uint32_t i = 0; i < SESSIONS; i++)
		sessions[i] = (struct session){ .last_seen = i % 7, .timeout = i % 90, .is_open = i % 3 > 0 };
	for (uint64_t now = 10; now < 10 + SWEEPS; now++)
		expired += expire(now);
	printf("%ju\n", (uintmax_t)expired);
	return 0;
}
