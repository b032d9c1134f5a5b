/* Runs machine code on the GPU without the Vulkan layer, and checks it with LLVM's assembler. */
#include "rig.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

int rig_open(void **state)
{
    static struct rig rig;
    int fd = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
    assert_true(fd >= 0);
    assert_int_equal(amd_kernel_open(fd, &rig.kernel), VK_SUCCESS);
    close(fd);
    const struct amd_buffer_request mapped = {RIG_BUFFER_SIZE, .mapped = true, .in_32_bit_range = true};
    const struct amd_buffer_request scratch = {(uint64_t)RIG_SCRATCH_WAVES * RIG_SCRATCH_WAVE_SIZE, .in_vram = true};
    assert_int_equal(amd_buffer_create(&rig.kernel, &mapped, &rig.commands), VK_SUCCESS);
    assert_int_equal(amd_buffer_create(&rig.kernel, &mapped, &rig.code), VK_SUCCESS);
    assert_int_equal(amd_buffer_create(&rig.kernel, &mapped, &rig.data), VK_SUCCESS);
    assert_int_equal(amd_buffer_create(&rig.kernel, &scratch, &rig.scratch), VK_SUCCESS);
    *state = &rig;
    return 0;
}

int rig_close(void **state)
{
    struct rig *rig = *state;
    struct amd_buffer *buffers[] = {&rig->commands, &rig->code, &rig->data, &rig->scratch};
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        amd_buffer_destroy(&rig->kernel, buffers[i]);
    amd_kernel_close(&rig->kernel);
    return 0;
}

uint32_t *rig_bind(struct rig *rig, const struct amd_binary *binary, const uint16_t workgroup_size[3])
{
    const uint64_t address = (rig->code.address & bit_mask(48)) / AMD_ADDRESS_GRANULE;
    assert_true(binary->size <= RIG_BUFFER_SIZE && binary->scratch_size * AMD_WAVE_SIZE <= RIG_SCRATCH_WAVE_SIZE);
    memcpy(rig->code.map, binary->words, binary->size);
    uint32_t *out = amd_set(rig->commands.map, COMPUTE_PGM_LO, AMD_LOW_HIGH(address));
    out = amd_set(out, COMPUTE_PGM_RSRC1, binary->rsrc1, binary->rsrc2);
    out = amd_set(out, COMPUTE_PGM_RSRC3, 0);
    out = amd_set(out, COMPUTE_RESOURCE_LIMITS, 0);
    out = amd_set(out, COMPUTE_STATIC_THREAD_MGMT_SE0, UINT32_MAX, UINT32_MAX);
    out = amd_set(out, COMPUTE_STATIC_THREAD_MGMT_SE2, UINT32_MAX, UINT32_MAX);
    out = amd_set(out, COMPUTE_TMPRING_SIZE,
                  AMD_SET(COMPUTE_TMPRING_SIZE, WAVES, RIG_SCRATCH_WAVES) |
                      AMD_SET(COMPUTE_TMPRING_SIZE, WAVESIZE, RIG_SCRATCH_WAVE_SIZE / AMD_SCRATCH_GRANULE));
    out = amd_set(out, COMPUTE_NUM_THREAD, workgroup_size[0], workgroup_size[1], workgroup_size[2]);
    return amd_set(out, COMPUTE_USER_DATA, rig->scratch.address >> AMD_SCRATCH_ADDRESS_SHIFT, rig->data.address);
}

uint32_t *rig_put_dispatch(uint32_t *out, uint32_t workgroups)
{
    return amd_put_packet(out, DISPATCH_DIRECT, workgroups, 1, 1,
                          AMD_SET(COMPUTE_DISPATCH_INITIATOR, COMPUTE_SHADER_EN, 1) |
                              AMD_SET(COMPUTE_DISPATCH_INITIATOR, CS_W32_EN, 1) |
                              AMD_SET(COMPUTE_DISPATCH_INITIATOR, FORCE_START_AT_000, 1));
}

bool rig_run(struct rig *rig, uint32_t *end)
{
    const uint32_t *start = rig->commands.map;
    struct amd_submission submission = {
        AMDGPU_HW_IP_COMPUTE, .ibs = {{rig->commands.address, amd_put_padding(end, start, 0) - start}}, .ib_count = 1};
    amdgpu_context_handle context;
    assert_int_equal(amd_context_create(&rig->kernel, &context), VK_SUCCESS);
    assert_int_equal(drmSyncobjCreate(rig->kernel.fd, 0, &submission.signal.handle), 0);

    const int log = memfd_create("report", MFD_CLOEXEC), saved_stderr = dup(STDERR_FILENO);
    dup2(log, STDERR_FILENO);
    bool ran = amd_context_submit(&rig->kernel, context, &submission) == VK_SUCCESS &&
               !drmSyncobjWait(rig->kernel.fd, &submission.signal.handle, 1, INT64_MAX, 0, NULL) &&
               !amd_context_is_lost(context);
    dup2(saved_stderr, STDERR_FILENO);
    memset(rig->report, 0, sizeof rig->report);
    assert_true(pread(log, rig->report, sizeof rig->report - 1, 0) >= 0);
    close(log);
    close(saved_stderr);
    drmSyncobjDestroy(rig->kernel.fd, submission.signal.handle);
    amdgpu_cs_ctx_free(context);
    return ran;
}

/* Compares one line of llvm-mc's output, which ends in "encoding: [0x01,0x02,...]". */
static bool matches_line(const char *line, const uint8_t *bytes, size_t size, size_t *at)
{
    char *text = strstr(line, "encoding: [");
    for (text = text ? strchr(text, '[') : NULL; text && *text != ']'; ++*at)
        if (*at == size || strtoul(text + 1, &text, 0) != bytes[*at])
            return false;
    return true;
}

bool rig_llvm_agrees(const uint32_t *words, size_t count, unsigned wave_size)
{
    const int source = memfd_create("source", 0);
    FILE *text = fdopen(source, "w");
    assert_non_null(text);
    amd_disassemble(text, words, count, wave_size);
    fflush(text);

    char line[512];
    snprintf(line, sizeof line,
             "\"$LLVM_MC\" -triple=amdgcn -mcpu=gfx1030 -mattr=+wavefrontsize%u -show-encoding /dev/fd/%d", wave_size,
             source);
    FILE *output = popen(line, "r");
    assert_non_null(output);
    size_t at = 0;
    bool agrees = true;
    while (fgets(line, sizeof line, output))
        if (agrees && !(agrees = matches_line(line, (const uint8_t *)words, count * sizeof *words, &at)))
            print_error("our word %08x at 0x%zx differs from%s", words[MIN(at / sizeof *words, count - 1)], at, line);
    agrees &= pclose(output) == 0 && at == count * sizeof *words;
    fclose(text);
    return agrees;
}
