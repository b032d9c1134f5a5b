"""Variables, inputs and outputs, memory, images and subgroups."""

from schema import Enum, Op, Table, Trait

PURE = Trait.PURE
LOAD = Trait.LOAD
EFFECT = Trait.EFFECT
ATOMIC = Trait.EFFECT | Trait.DIVERGENT
INPUT = Trait.PURE | Trait.DIVERGENT
SUBGROUP = Trait.CONVERGENT

# In the order of the views in struct ir_instr.
MEMORY = "align access:access"
IO = "slot component"
IMAGE = "dim:dim type:base_type access:access"

ENUMS = [
    Enum("base_type", "float int uint bool"),
    # from_start: the base is where the buffer starts, so a load that is possible at any offset is possible at zero.
    # nearby: lanes tend to read close together, and 128 bytes after each address can be read too.
    Enum("access", "constant coherent volatile non_uniform restrict speculate from_start nearby", flags=True),
    Enum("atomic", "add imin umin imax umax and or xor exchange compare_exchange fadd fmin fmax"),
    Enum("scope", "none subgroup workgroup device"),
    Enum("semantics", "acquire release buffer shared image output", flags=True),
    Enum("reduction", "iadd fadd imul fmul imin umin fmin imax umax fmax iand ior ixor"),
    Enum("interpolation", "smooth flat noperspective"),
    Enum("sampling", "center centroid sample at_sample at_offset"),
    Enum("dim", "1d 2d 3d cube buffer ms 1d_array 2d_array cube_array ms_array subpass subpass_ms"),
    Enum("tex_mode", "implicit bias lod gradient gather_r gather_g gather_b gather_a query_lod"),
    Enum("system_value", """
        vertex_index instance_index first_vertex base_instance draw_index view_index primitive_id invocation_id
        tess_coord patch_vertices
        frag_coord point_coord front_face sample_id sample_position sample_mask_in helper_invocation layer
        local_invocation_id local_invocation_index global_invocation_id workgroup_id num_workgroups
        subgroup_invocation subgroup_size subgroup_id num_subgroups
    """),
]


def memory(space: str, address: str, load: Trait = LOAD) -> list[Op]:
    """Offsets are in bytes. `align` is a power of two that divides the address."""
    return [
        Op(f"load_{space}", f"{address} -> x?[?]", load, MEMORY),
        Op(f"store_{space}", f"{address} value:x?[?]", EFFECT, MEMORY),
        Op(f"{space}_atomic", f"{address} value:xN[1] compare?:xN[1] -> xN[1]", ATOMIC, f"{MEMORY} atomic:atomic"),
    ]


VARIABLES = [
    Op("deref_var", "-> d", PURE, "variable"),
    Op("deref_array", "parent:d index:u32[1] -> d", PURE),
    Op("deref_struct", "parent:d -> d", PURE, "member"),
    Op("load_deref", "deref:d -> x?[?]", LOAD),
    Op("store_deref", "deref:d value:x?[?]", EFFECT, "write_mask"),
    Op("copy_deref", "to:d from:d", EFFECT),
    Op("interpolate_deref", "deref:d where?:x32[?] -> f?[?]", INPUT, "sampling:sampling"),
]

# `component` counts 32-bit words in the slot. `offset` is added to the slot. `vertex` picks a vertex or a primitive.
INTERFACE = [
    Op("load_input", "vertex?:u32[1] offset?:u32[1] -> x?[?]", INPUT, IO),
    Op("load_interpolated_input", "where?:x32[?] offset?:u32[1] -> f?[?]", INPUT,
       f"{IO} interpolation:interpolation sampling:sampling"),
    Op("load_output", "vertex?:u32[1] offset?:u32[1] -> x?[?]", LOAD | Trait.DIVERGENT, IO),
    Op("store_output", "vertex?:u32[1] offset?:u32[1] value:x?[?]", EFFECT, IO),
    Op("load_system_value", "-> x?[?]", PURE, "value:system_value"),
    Op("demote", "condition:b[1]", EFFECT, doc="Makes the invocation a helper. A kill is this, then a halt."),
    Op("is_helper", "-> b[1]", LOAD | Trait.DIVERGENT),
    Op("emit_vertex", "", EFFECT, "stream"),
    Op("end_primitive", "", EFFECT, "stream"),
    Op("set_mesh_outputs", "vertices:u32[1] primitives:u32[1]", EFFECT),
    Op("launch_mesh_workgroups", "count:u32[3]", EFFECT),
]

BUFFER = "descriptor:u64[1] offset:u32[1]"
MEMORY_OPS = [
    Op("descriptor", "index:u32[1] -> u64[1]", PURE, "set binding access:access",
       doc="One element of a binding. What the bits mean is up to the device."),
    Op("load_ubo", f"{BUFFER} -> x?[?]", LOAD, MEMORY),
    Op("buffer_size", "descriptor:u64[1] -> u32[1]", PURE),
    Op("load_push_constant", "offset:u32[1] -> x?[?]", LOAD, MEMORY),
    Op("load_constant", "offset:u32[1] -> x?[?]", LOAD, MEMORY, doc="Reads the shader's constant data."),
    *memory("ssbo", BUFFER),
    *memory("global", "base:u64[1] offset:u32[1]"),
    *memory("shared", "offset:u32[1]"),
    *memory("task_payload", "offset:u32[1]"),
    *memory("scratch", "offset:u32[1]", LOAD | Trait.DIVERGENT)[:2],
    Op("barrier", "", EFFECT, "execution:scope memory:scope semantics:semantics"),
]

TEXEL = "image:u64[1] coord:i32[?] sample?:u32[1]"
IMAGES = [
    Op("tex", "image:u64[1] sampler:u64[1] coord:f32[?] lod?:f32[1] compare?:f32[1] offset?:i32[?] "
       "ddx?:f32[?] ddy?:f32[?] min_lod?:f32[1] -> x?[?]", SUBGROUP, f"{IMAGE} mode:tex_mode",
       doc="The layer is the last coordinate. `lod` is the bias in that mode. One descriptor may be both handles."),
    Op("tex_fetch", f"{TEXEL} lod?:u32[1] -> x?[?]", LOAD, IMAGE),
    Op("image_load", f"{TEXEL} -> x?[?]", LOAD, f"{IMAGE} format", doc="`format` is a VkFormat, perhaps undefined."),
    Op("image_store", f"{TEXEL} value:x?[?]", EFFECT, f"{IMAGE} format"),
    Op("image_atomic", f"{TEXEL} value:xN[1] compare?:xN[1] -> xN[1]", ATOMIC, f"{IMAGE} atomic:atomic"),
    Op("image_size", "image:u64[1] lod?:u32[1] -> u32[?]", PURE, IMAGE),
    Op("image_levels", "image:u64[1] -> u32[1]", PURE, IMAGE),
    Op("image_samples", "image:u64[1] -> u32[1]", PURE, IMAGE),
]

# The invocations of a quad are four neighbouring lanes: upper left, upper right, lower left, lower right.
SUBGROUPS = [
    *(Op(name, "x:fN -> fN", SUBGROUP) for name in ("ddx_fine", "ddy_fine", "ddx_coarse", "ddy_coarse")),
    Op("elect", "-> b[1]", SUBGROUP | Trait.DIVERGENT),
    Op("vote_any", "x:b[1] -> b[1]", SUBGROUP | Trait.UNIFORM),
    Op("vote_all", "x:b[1] -> b[1]", SUBGROUP | Trait.UNIFORM),
    Op("ballot", "x:b[1] -> u32[1]", SUBGROUP | Trait.UNIFORM, doc="No subgroup is wider than 32."),
    Op("inverse_ballot", "bits:u32[1] -> b[1]", PURE | Trait.DIVERGENT),
    Op("read_first_invocation", "x:xN -> xN", SUBGROUP | Trait.UNIFORM),
    Op("read_invocation", "x:xN lane:u32[1] -> xN", SUBGROUP | Trait.UNIFORM),
    Op("shuffle", "x:xN lane:u32[1] -> xN", SUBGROUP),
    Op("quad_swizzle", "x:xN -> xN", SUBGROUP, "pattern", doc="Two bits for each lane of a quad name its source."),
    Op("reduce", "x:xN -> xN", SUBGROUP, "reduction:reduction cluster_size", doc="Size 0 is the whole subgroup."),
    Op("inclusive_scan", "x:xN -> xN", SUBGROUP | Trait.DIVERGENT, "reduction:reduction"),
    Op("exclusive_scan", "x:xN -> xN", SUBGROUP | Trait.DIVERGENT, "reduction:reduction"),
]

TABLE = Table(VARIABLES + INTERFACE + MEMORY_OPS + IMAGES + SUBGROUPS, ENUMS)
