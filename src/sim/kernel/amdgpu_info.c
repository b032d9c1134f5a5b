/* What amdgpu says about a Navi 21. The values follow AMD's published data; none was read from a card. */
#include "sim/amd/gpu.h"
#include "sim/kernel/amdgpu.h"

enum {
    EXTERNAL_REVISION = 0x28,
    SHADER_ENGINES = 4,
    ARRAYS_PER_ENGINE = 2,
    UNITS_PER_ARRAY = 10,
    L2_BLOCKS = 16,
    IB_ALIGNMENT = 32,
    GB_ADDR_CONFIG = 0x263e,
    /* 16 pipes and 16 packers. The tiling patterns depend on it. */
    ADDRESS_CONFIGURATION = 0x444,
    /* A board without a resizable BAR. */
    VISIBLE_VRAM = 256 << 20,
};

union answer {
    uint32_t word;
    uint64_t quad;
    struct drm_amdgpu_info_device device;
    struct drm_amdgpu_info_hw_ip engine;
    struct drm_amdgpu_info_firmware firmware;
    struct drm_amdgpu_info_vram_gtt sizes;
    struct drm_amdgpu_memory_info memory;
};

static size_t describe_device(struct drm_amdgpu_info_device *device)
{
    *device = (struct drm_amdgpu_info_device){
        .device_id = sim_chip->pci_device,
        .pci_rev = sim_chip->pci_revision,
        .family = AMDGPU_FAMILY_NV,
        .external_rev = EXTERNAL_REVISION,
        .num_shader_engines = SHADER_ENGINES,
        .num_shader_arrays_per_engine = ARRAYS_PER_ENGINE,
        .num_cu_per_sh = UNITS_PER_ARRAY,
        .cu_active_number = SHADER_ENGINES * ARRAYS_PER_ENGINE * UNITS_PER_ARRAY,
        .num_rb_pipes = SIM_AMD_RENDER_BACKENDS,
        .enabled_rb_pipes_mask = BIT(SIM_AMD_RENDER_BACKENDS) - 1,
        .num_tcc_blocks = L2_BLOCKS,
        .num_hw_gfx_contexts = 8,
        .gpu_counter_freq = SIM_AMD_COUNTER_KHZ,
        .max_engine_clock = 2000000,
        .max_memory_clock = 1000000,
        .virtual_address_offset = SIM_AMDGPU_RESERVED_ADDRESSES,
        .virtual_address_max = SIM_AMDGPU_HOLE_START,
        .high_va_offset = SIM_AMDGPU_HOLE_END,
        .high_va_max = -SIM_AMDGPU_RESERVED_ADDRESSES,
        .virtual_address_alignment = SIM_PAGE_SIZE,
        .pte_fragment_size = 2 << 20,
        .gart_page_size = SIM_PAGE_SIZE,
        .vram_type = AMDGPU_VRAM_TYPE_GDDR6,
        .vram_bit_width = 256,
        .wave_front_size = 32,
    };
    for (unsigned engine = 0; engine < SHADER_ENGINES; engine++)
        for (unsigned array = 0; array < ARRAYS_PER_ENGINE; array++)
            device->cu_bitmap[engine][array] = BIT(UNITS_PER_ARRAY) - 1;
    return sizeof *device;
}

static size_t describe_engine(uint32_t type, struct drm_amdgpu_info_hw_ip *engine)
{
    if (type == AMDGPU_HW_IP_GFX || type == AMDGPU_HW_IP_COMPUTE)
        *engine = (struct drm_amdgpu_info_hw_ip){
            .hw_ip_version_major = 10,
            .hw_ip_version_minor = 3,
            .ib_start_alignment = IB_ALIGNMENT,
            .ib_size_alignment = IB_ALIGNMENT,
            .available_rings = type == AMDGPU_HW_IP_GFX ? 1 : BIT(SIM_AMDGPU_COMPUTE_RINGS) - 1,
        };
    return sizeof *engine;
}

static struct drm_amdgpu_heap_info describe_heap(uint64_t size, uint64_t used)
{
    return (struct drm_amdgpu_heap_info){size, size, used, size / 4 * 3};
}

/* Returns the answer's size, or 0 for a query that is refused. */
static size_t answer_query(const struct sim_amdgpu_file *amdgpu, const struct drm_amdgpu_info *args, union answer *out)
{
    const uint64_t vram = sim_chip->vram_size;
    switch (args->query) {
    case AMDGPU_INFO_ACCEL_WORKING: out->word = 1; return sizeof out->word;
    case AMDGPU_INFO_VRAM_LOST_COUNTER: return sizeof out->word;
    case AMDGPU_INFO_DEV_INFO: return describe_device(&out->device);
    case AMDGPU_INFO_HW_IP_INFO:
        return args->query_hw_ip.ip_instance ? 0 : describe_engine(args->query_hw_ip.type, &out->engine);
    case AMDGPU_INFO_FW_VERSION:
        out->firmware = (struct drm_amdgpu_info_firmware){.ver = 100, .feature = 40};
        return sizeof out->firmware;
    case AMDGPU_INFO_READ_MMR_REG:
        out->word = ADDRESS_CONFIGURATION;
        return args->read_mmr_reg.dword_offset == GB_ADDR_CONFIG && args->read_mmr_reg.count == 1 ? sizeof out->word
                                                                                                  : 0;
    case AMDGPU_INFO_VRAM_GTT:
        out->sizes = (struct drm_amdgpu_info_vram_gtt){vram, VISIBLE_VRAM, vram};
        return sizeof out->sizes;
    case AMDGPU_INFO_MEMORY:
        out->memory =
            (struct drm_amdgpu_memory_info){describe_heap(vram, amdgpu->vram_used), describe_heap(VISIBLE_VRAM, 0),
                                            describe_heap(vram, amdgpu->gtt_used)};
        return sizeof out->memory;
    case AMDGPU_INFO_TIMESTAMP: out->quad = sim_amd_timestamp(); return sizeof out->quad;
    case AMDGPU_INFO_VRAM_USAGE: out->quad = amdgpu->vram_used; return sizeof out->quad;
    case AMDGPU_INFO_GTT_USAGE: out->quad = amdgpu->gtt_used; return sizeof out->quad;
    case AMDGPU_INFO_VIS_VRAM_USAGE: return sizeof out->quad;
    case AMDGPU_INFO_VIDEO_CAPS: return sizeof(struct drm_amdgpu_info_video_caps);
    default: return 0;
    }
}

int sim_amdgpu_info(struct sim_file *file, void *argument)
{
    const struct drm_amdgpu_info *args = argument;
    _Static_assert(sizeof(struct drm_amdgpu_info_video_caps) <= sizeof(union answer), "it is answered with zeros");
    union answer answer;
    memset(&answer, 0, sizeof answer);
    size_t size = answer_query(file->driver_data, args, &answer);
    if (!size || !args->return_size || !args->return_pointer)
        return sim_refuse(EINVAL, "query 0x%x is malformed or not modelled", args->query);
    memcpy(sim_user_pointer(args->return_pointer), &answer, MIN(size, args->return_size));
    return 0;
}
