/* The mapping in which the ptrace sampler puts time that it could not place. There is no code to look for. */
#pragma once

#define UNSAMPLED_PATH "[unsampled]"
