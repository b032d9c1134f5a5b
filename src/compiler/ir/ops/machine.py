"""What a device lowers a shader to: the inputs of a routine, and whole-vector operations."""

from schema import Op, Table, Trait

MEMORY = "align access:access"

TABLE = Table([
    Op("load_argument", "-> x?[?]", Trait.PURE, "index", doc="A uniform value that is in a register at the start."),
    Op("load_lane_argument", "-> x?[?]", Trait.PURE | Trait.DIVERGENT, "index", doc="Likewise, one for each lane."),
    Op("active_lanes", "-> b[1]", Trait.CONVERGENT | Trait.DIVERGENT, doc="True in the lanes that are active here."),

    Op("load_lanes", "base:u64[1] offset:u32[1] -> x?[1]", Trait.LOAD | Trait.DIVERGENT, f"{MEMORY} run pitch",
       doc="Every lane, active or not, reads the next element after a uniform address. "
           "Unless `run` is zero, each `run` lanes start `pitch` bytes after the ones before."),
    Op("store_lanes", "base:u64[1] offset:u32[1] value:x?[1] enable?:b[1]", Trait.EFFECT, f"{MEMORY} run pitch",
       doc="The reverse. It ignores which lanes are active; `enable` picks the ones that write."),
    Op("compress_lanes", "x:x32[1] keep:b[1] -> x32[1]", Trait.PURE | Trait.DIVERGENT,
       doc="Moves the lanes to keep to the front, in order. The others become undefined."),
    Op("permute_lanes", "x:x32[1] lane:u32[1] -> x32[1]", Trait.PURE,
       doc="A shuffle that also reads inactive lanes, and takes `lane` modulo the width."),
    Op("lane_bits", "x:b[1] -> u32[1]", Trait.PURE | Trait.UNIFORM, doc="A ballot that includes inactive lanes."),
    Op("prefetch", "base:u64[1] offset:u32[1]", Trait.EFFECT, doc="For the first active lane."),
    Op("frame_address", "-> u64[1]", Trait.PURE, "offset",
       doc="Memory of this call of the routine, which ir_shader_reserve_frame() hands out."),
    Op("call_routine", "routine:u64[1] arguments...:u64[1]", Trait.EFFECT,
       doc="Calls a C function or another routine with up to six uniform arguments, once for the whole vector."),

    Op("load_masked", "base:u64[1] offset:u32[1] mask:b[1] -> x?[?]", Trait.LOAD, MEMORY,
       doc="Lanes outside the mask touch no memory and get zero."),
    Op("store_masked", "base:u64[1] offset:u32[1] mask:b[1] value:x?[?]", Trait.EFFECT, MEMORY),
    Op("yield", "", Trait.EFFECT, doc="Lets the other vectors of the workgroup run up to here."),
    Op("load_quads", "base:u64[1] offsets...:u32[1] -> x32[1]", Trait.LOAD | Trait.DIVERGENT, "offset",
       doc="Each quad, active or not, reads 16 bytes at its own uniform offset."),
    Op("xor_quads", "base:u64[1] value:x32[1] offsets...:u32[1]", Trait.EFFECT, "offset",
       doc="Each quad in turn, active or not, flips the bits of `value` in the 16 bytes at its own uniform offset."),
    Op("gather_rows", "base:u64[1] offset:u32[1] below:u64[1] -> x32[4]", Trait.LOAD | Trait.DIVERGENT, "texel_size",
       doc="Every lane, active or not, reads two words at its offset from each of two uniform addresses. "
           "The lanes are taken to be nearby."),
    Op("lane_value", "x:x32[1] lane:u32[1] -> x32[1]", Trait.PURE | Trait.UNIFORM, doc="One lane, active or not."),
    Op("lane_constant", "-> u32[1]", Trait.PURE | Trait.DIVERGENT, "first second third fourth",
       doc="The attributes hold one byte for each lane."),

    # Only inside the CPU's code generator.
    Op("shared_address", "-> u64[1]", Trait.PURE),
    Op("vector_index", "-> u32[1]", Trait.PURE, doc="Which of the vectors that take turns at a yield this is."),
    Op("trailing_zeros", "x:u32[1] -> u32[1]", Trait.PURE | Trait.UNIFORM, doc="Of a uniform value that is not zero."),
    Op("permute_pair", "low:x32[1] high:x32[1] lane:u32[1] -> x32[1]", Trait.PURE | Trait.DIVERGENT,
       doc="permute_lanes on two vectors, one behind the other. It needs AVX-512."),
    Op("constant_address", "-> u64[1]", Trait.PURE),
    Op("load_run", "base:u64[1] offset:u32[1] mask:b[1] -> x?[1]", Trait.LOAD | Trait.DIVERGENT, MEMORY,
       doc="load_lanes, but lanes outside the mask touch no memory and get zero."),
    Op("gather", "base:u64[1] offset:u32[1] -> x?[?]", Trait.LOAD | Trait.DIVERGENT, MEMORY,
       doc="Every lane, active or not, reads from its own address."),
    Op("scatter", "base:u64[1] offset:u32[1] value:x?[?]", Trait.EFFECT, MEMORY, doc="The reverse."),
    Op("scalar_atomic", "base:u64[1] offset:u32[1] value:xN[1] compare?:xN[1] -> xN[1]", Trait.EFFECT | Trait.UNIFORM,
       f"{MEMORY} atomic:atomic", doc="One add, exchange or compare_exchange for the whole vector."),
])
