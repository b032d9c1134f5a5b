/* The simulator stops what would go wrong on hardware, and says where. Each case differs from a good run in one thing.
 */
#include <errno.h>

#include "rig.h"

enum { WAIT_STEP = 2, LOAD_STEP = 1, ADDRESS_SGPR = 2, FIRST_VALUE = 41 };

struct program {
    struct amd_instruction steps[6];
    uint32_t words[64];
    struct amd_binary binary;
};

/* Adds one to the word whose address is in two user SGPRs. */
static struct program increment(void)
{
    return (struct program){{
        {AMD_V_MOV_B32, .results = {AMD_V0}, .sources = {AMD_ZERO}},
        [LOAD_STEP] = {AMD_GLOBAL_LOAD_DWORD, .results = {AMD_V0 + 1}, .sources = {AMD_V0, ADDRESS_SGPR}},
        [WAIT_STEP] = {AMD_S_WAITCNT,
                       .immediate = amd_pack_wait((struct amd_wait_counts){0, AMD_MAX_LGKMCNT, AMD_MAX_EXPCNT})},
        {AMD_V_ADD_NC_U32, .results = {AMD_V0 + 1}, .sources = {AMD_ZERO + 1, AMD_V0 + 1}},
        {AMD_GLOBAL_STORE_DWORD, .sources = {AMD_V0, ADDRESS_SGPR, AMD_V0 + 1}},
        {AMD_S_ENDPGM},
    }};
}

static uint32_t *start(struct rig *rig, struct program program, uint64_t address)
{
    unsigned count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(program.steps); i++)
        count += amd_encode(&program.steps[i], &program.words[count]);
    const struct amd_binary binary = {program.words, count * sizeof *program.words,
                                      .rsrc2 = AMD_SET(COMPUTE_PGM_RSRC2, USER_SGPR, ADDRESS_SGPR + 2)};
    *(uint32_t *)rig->data.map = FIRST_VALUE;
    return amd_set(rig_bind(rig, &binary, (const uint16_t[]){1, 1, 1}), COMPUTE_USER_DATA + ADDRESS_SGPR,
                   AMD_LOW_HIGH(address));
}

static void expect_fault(struct rig *rig, uint32_t *end, const char *cause, const char *place)
{
    assert_false(rig_run(rig, end));
    if (!strstr(rig->report, cause) || !strstr(rig->report, place))
        fail_msg("'%s' or '%s' is not in:\n%s", cause, place, rig->report);
}

static void good_commands_run(void **state)
{
    struct rig *rig = *state;
    uint32_t *out = rig_put_dispatch(start(rig, increment(), rig->data.address), 1);
    assert_true(rig_run(rig, rig_put_dispatch(amd_put_acquire(amd_put_partial_flush(out, AMD_EVENT_CS_PARTIAL_FLUSH),
                                                              AMD_INVALIDATE_SHADER_CACHES),
                                              1)));
    assert_int_equal(*(uint32_t *)rig->data.map, FIRST_VALUE + 2);
    assert_string_equal(rig->report, "");
}

static void removed_wait_is_caught(void **state)
{
    struct rig *rig = *state;
    struct program program = increment();
    program.steps[WAIT_STEP] = (struct amd_instruction){AMD_S_NOP};
    expect_fault(rig, rig_put_dispatch(start(rig, program, rig->data.address), 1), "missing wait: v1",
                 "v_add_nc_u32 v1, 1, v1");
    program.steps[WAIT_STEP] =
        (struct amd_instruction){AMD_S_WAITCNT, .immediate = amd_pack_wait((struct amd_wait_counts){1})};
    expect_fault(rig, rig_put_dispatch(start(rig, program, rig->data.address), 1), "vmcnt",
                 "offset 0x10 of the compute shader");
}

static void removed_flush_is_caught(void **state)
{
    struct rig *rig = *state;
    uint32_t *out = rig_put_dispatch(start(rig, increment(), rig->data.address), 1);
    expect_fault(rig, rig_put_dispatch(out, 1), "without a wait for its end", "global_load_dword");
    out = rig_put_dispatch(start(rig, increment(), rig->data.address), 1);
    expect_fault(rig, rig_put_dispatch(amd_put_partial_flush(out, AMD_EVENT_CS_PARTIAL_FLUSH), 1),
                 "without an invalidation of the vector caches", "DISPATCH_DIRECT");
}

static void unmapped_page_is_caught(void **state)
{
    struct rig *rig = *state;
    struct amd_buffer freed;
    assert_int_equal(amd_buffer_create(&rig->kernel, &(struct amd_buffer_request){1}, &freed), VK_SUCCESS);
    const uint64_t address = freed.address;
    assert_true(rig_run(rig, rig_put_dispatch(start(rig, increment(), address), 1)));
    amd_buffer_destroy(&rig->kernel, &freed);
    expect_fault(rig, rig_put_dispatch(start(rig, increment(), address), 1), "page fault reading 4 bytes",
                 "global_load_dword");
}

static void unlisted_buffer_is_caught(void **state)
{
    struct rig *rig = *state;
    amdgpu_bo_handle buffer;
    const uint64_t address = BIT64(40);
    struct amdgpu_bo_alloc_request request = {.alloc_size = 4096, .preferred_heap = AMDGPU_GEM_DOMAIN_VRAM};
    assert_int_equal(amdgpu_bo_alloc(rig->kernel.handle, &request, &buffer), 0);
    assert_int_equal(amdgpu_bo_va_op(buffer, 0, request.alloc_size, address, 0, AMDGPU_VA_OP_MAP), 0);
    assert_int_equal(amdgpu_bo_va_op(buffer, 0, request.alloc_size, address, 0, AMDGPU_VA_OP_MAP), -EINVAL);
    expect_fault(rig, rig_put_dispatch(start(rig, increment(), address), 1), "no buffer of this submission",
                 "0x10000000000");
    amdgpu_bo_free(buffer);
}

static void bad_code_is_caught(void **state)
{
    struct rig *rig = *state;
    uint32_t *out = rig_put_dispatch(start(rig, increment(), rig->data.address), 1);
    *(uint32_t *)rig->code.map = UINT32_MAX;
    expect_fault(rig, out, "unknown instruction ffffffff", "DISPATCH_DIRECT");

    struct program program = increment();
    program.steps[LOAD_STEP].results[0] = AMD_V0 + 8;
    expect_fault(rig, rig_put_dispatch(start(rig, program, rig->data.address), 1), "only 8 VGPRs",
                 "global_load_dword v8");
    program.steps[LOAD_STEP] = (struct amd_instruction){AMD_V_ADD3_U32, .results = {AMD_V0}, .sources = {0, 1, 2}};
    expect_fault(rig, rig_put_dispatch(start(rig, program, rig->data.address), 1), "constant bus", "v_add3_u32");
}

static void bad_commands_are_caught(void **state)
{
    struct rig *rig = *state;
    uint32_t *words = rig->commands.map;
    expect_fault(rig, amd_put_words(words, (const uint32_t[]){amd_packet_header(0xee, 1), 0}, 2), "unknown packet",
                 "dword 0");
    expect_fault(rig, amd_put_packet(words, CLEAR_STATE, 0), "a compute ring does not have", "CLEAR_STATE");
    expect_fault(rig, amd_put_packet(words, SET_SH_REG, 0x3ff, 0), "unknown register", "SET_SH_REG");
    expect_fault(rig, amd_set(words, COMPUTE_PGM_RSRC1, BIT(20)), "COMPUTE_PGM_RSRC1", "0x100000 are not modelled");
    expect_fault(rig, rig_put_dispatch(words, 1), "has not set it", "COMPUTE_PGM_RSRC2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_commands_run),         cmocka_unit_test(removed_wait_is_caught),
        cmocka_unit_test(removed_flush_is_caught),   cmocka_unit_test(unmapped_page_is_caught),
        cmocka_unit_test(unlisted_buffer_is_caught), cmocka_unit_test(bad_code_is_caught),
        cmocka_unit_test(bad_commands_are_caught)};
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
