"""What the AMD device lowers its graphics stages to."""

from schema import Op, Table, Trait

INPUT = Trait.PURE | Trait.DIVERGENT

TABLE = Table([
    Op("amd_message", "operand:u32[1]", Trait.EFFECT, "message", doc="Tells the geometry engine of what is emitted."),
    Op("amd_first_lanes", "count:u32[1] -> b[1]", INPUT, doc="The count is uniform, and only its low six bits matter."),
    Op("amd_export", "x?:x32[1] y?:x32[1] z?:x32[1] w?:x32[1]", Trait.EFFECT, "target compressed done"),
    Op("amd_keep_pixels", "alive:b[1]", Trait.EFFECT, doc="Only these lanes export. Nothing but exports follows."),
    Op("amd_load_vertex", "table:u64[1] index:u32[1] -> x32[4]", INPUT, "descriptor",
       doc="Fetches and converts an attribute, by one of a table of buffer descriptors."),
    Op("amd_load_descriptor", "address:u64[1] -> u64[1]", Trait.LOAD, doc="Of a buffer, from a uniform address."),
    Op("amd_interpolate", "i:f32[1] j:f32[1] -> f32[1]", INPUT, "attribute channel"),
    Op("amd_load_flat", "-> x32[1]", INPUT, "attribute channel"),
    Op("amd_pack_halves", "low:f32[1] high:f32[1] -> u32[1]", Trait.PURE, doc="Rounds towards zero."),
])
