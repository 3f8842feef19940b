/* A binary's .eh_frame and .debug_frame, as libdw reads them. Its handles are for one thread each. */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "debuginfo/debuginfo.h"

/* A zeroed one, with `binary` set, is ready; each table is opened when it is first asked. */
struct frame_tables {
	struct binary *binary;
	struct binary_format format; /* of generated code */

	/* Private. */
	bool has_tried_code, has_tried_debug;
	Elf *code, *image;
	Dwarf_CFI *of_code;
	Dwarf *debug;
	struct buffer jit_image, debug_image; /* the ELF files behind `code`, if generated, and `image` */
};

void frame_tables_deinit(struct frame_tables *tables);

/* The rules at `address`, to be freed; NULL if there are none. `debuginfo` may be NULL. */
Dwarf_Frame *frame_tables_of_code(struct frame_tables *tables, uint64_t address);
Dwarf_Frame *frame_tables_of_debug(struct frame_tables *tables, struct debuginfo *debuginfo,
				   uint64_t address);
