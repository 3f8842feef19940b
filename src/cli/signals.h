/* Makes errors of the faults that the kernel would answer with a signal. */
#pragma once

/* For the start of the program. */
void signals_init(void);
