/* Builds accesses to the unified return buffer, which takes and gives slots of four dwords. */
#pragma once

#include "compiler/ir/rewrite.h"
#include "intel/compiler/compiler.h"

struct intel_urb_slot {
    ir_ref handle, offset; /* `offset` may be IR_NONE */
    uint32_t base;
    bool is_input; /* nothing changes it any more */
};

/* Holds back the dwords for one slot, so that they leave as one message. All zeros but for `b` is a new one. */
struct intel_urb_writer {
    struct ir_builder *b;
    struct intel_urb_slot slot;
    ir_ref values[4];
};

void intel_urb_write(struct intel_urb_writer *writer, struct intel_urb_slot slot, unsigned component, ir_ref value);
void intel_urb_flush(struct intel_urb_writer *writer);
ir_ref intel_urb_read(struct ir_builder *b, struct intel_urb_slot slot, unsigned component);

/* For a dword of the entry whose place in its slot may be known only when the shader runs. */
void intel_urb_write_dword(struct intel_urb_writer *writer, ir_ref handle, ir_ref dword, ir_ref value);
ir_ref intel_urb_read_dword(struct ir_builder *b, ir_ref handle, ir_ref dword, bool is_input);

/* Like ir_lower(), inside a rewrite. What `writer` holds back leaves before anything that could tell, and barriers get
 * fences. Outputs that `lower` stores and loads are dwords, whatever their size in the shader. */
void intel_urb_lower(struct ir_rewrite *rewrite, struct intel_urb_writer *writer, ir_lowering *lower, void *data);

/* Loads or stores an output of the vertex that begins at `vertex`, in the layout that the rasteriser takes. */
ir_ref intel_urb_access_vertex(struct intel_urb_writer *writer, const struct intel_interface *interface,
                               struct intel_urb_slot vertex, const struct ir_instr *instr);
/* The same for the dword that is `dword` behind a slot. It adds the instruction's own offset. */
ir_ref intel_urb_access(struct intel_urb_writer *writer, struct intel_urb_slot slot, unsigned dword,
                        const struct ir_instr *instr);
