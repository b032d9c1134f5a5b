"""What the Intel device lowers access to the unified return buffer to. `base` and `offset` count slots of 16 bytes."""

from schema import Op, Table, Trait

TABLE = Table([
    Op("intel_load_urb", "handle:u32[1] offset?:u32[1] -> x32[?]", Trait.LOAD | Trait.DIVERGENT, "base",
       doc="The first components of a slot."),
    Op("intel_load_urb_input", "handle:u32[1] offset?:u32[1] -> x32[4]", Trait.PURE | Trait.DIVERGENT, "base",
       doc="A slot that an earlier stage wrote."),
    Op("intel_store_urb", "handle:u32[1] offset?:u32[1] mask?:u32[1] x?:x32[1] y?:x32[1] z?:x32[1] w?:x32[1]",
       Trait.EFFECT, "base", doc="Writes the components that are present or, with a mask, those of its bits 16 to 19."),
    Op("intel_fence_urb", "", Trait.EFFECT, doc="Waits until other threads and stages can see this thread's stores."),
])
