/* The .eh_frame that a jitdump file has for one function, as an ELF image, which is all that libdw reads. */
#pragma once

#include "base/buffer.h"
#include "binary/jit/jitdump.h"

/* Appends the image. False for code whose byte order is not the host's, or that is not 64-bit. */
bool jit_frames_write_image(struct buffer *out, struct jit_frames frames, struct binary_format format);
