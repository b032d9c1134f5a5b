/* Transform feedback in the legacy vertex stage. The hardware tells a wave how many of its vertices fit in the buffers,
 * and where they start:
 *
 *     if the lane's vertex fits:
 *         for each buffer of the stream, if it is bound:
 *             store_global buffer + offset + (write index + lane) * stride, the captured words
 */
#include "amd/compiler/lower.h"

enum { DWORD = sizeof(uint32_t), MAX_WORDS = IR_FEEDBACK_MAX_BYTES / DWORD };

void amd_plan_capture(const struct ir_feedback *feedback, struct amd_binary *binary)
{
    binary->arguments |= BIT(AMD_ARGUMENT_STREAMOUT_INFO) | BIT(AMD_ARGUMENT_WRITE_INDEX);
    for (unsigned i = 0; i < AMD_STREAMOUT_BUFFERS; i++) {
        if (!feedback->strides[i])
            continue;
        binary->capture.strides[i] = feedback->strides[i] / DWORD;
        binary->capture.stream_buffers |= BIT(feedback->streams[i] * AMD_STREAMOUT_BUFFERS + i);
        binary->arguments |= BIT(AMD_ARGUMENT_BUFFER_OFFSET + i);
    }
}

static void store_words(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], unsigned buffer, ir_ref address,
                        ir_ref start)
{
    const struct ir_feedback *feedback = &b->shader->info.feedback;
    ir_ref words[MAX_WORDS + 1] = {0};
    for (unsigned i = 0; i < ARRAY_SIZE(feedback->words); i++)
        if (feedback->words[i].buffers & BIT(buffer))
            words[feedback->words[i].index] = outputs[i / IR_SLOT_WORDS][i % IR_SLOT_WORDS];
    for (unsigned first = 0, count; first < MAX_WORDS; first += MAX(count, 1)) {
        for (count = 0; count < IR_SLOT_WORDS && words[first + count];)
            count++;
        if (count)
            ir_store_global(b, address, ir_iadd_imm(b, start, (uint64_t)first * DWORD), ir_vec(b, count, &words[first]),
                            DWORD, 0);
    }
}

void amd_capture_vertex(struct ir_builder *b, ir_ref (*outputs)[IR_SLOT_WORDS], unsigned stream,
                        const struct amd_compile_options *options, const struct amd_binary *binary)
{
    const uint32_t buffers =
        binary->capture.stream_buffers >> stream * AMD_STREAMOUT_BUFFERS & bit_mask(AMD_STREAMOUT_BUFFERS);
    if (!buffers)
        return;
    ir_push_if(b, ir_ult(b, amd_lane_index(b),
                         AMD_IR_FIELD(b, amd_argument(b, AMD_ARGUMENT_STREAMOUT_INFO), STREAMOUT_INFO, VERTICES)));
    ir_ref vertex = ir_iadd(b, amd_argument(b, AMD_ARGUMENT_WRITE_INDEX), amd_lane_index(b));
    for_each_bit (i, buffers) {
        ir_ref address = ir_load_global(b, 1, 64, amd_address_in(b, options, binary->user_data.feedback),
                                        ir_imm32(b, i * sizeof(uint64_t)), sizeof(uint64_t), IR_ACCESS_CONSTANT);
        ir_ref start = ir_iadd(b, amd_argument(b, AMD_ARGUMENT_BUFFER_OFFSET + i),
                               ir_imul_imm(b, vertex, binary->capture.strides[i]));
        ir_push_if(b, ir_ine_imm(b, address, 0));
        store_words(b, outputs, i, address, ir_imul_imm(b, start, DWORD));
        ir_pop_if(b, 0, NULL);
    }
    ir_pop_if(b, 0, NULL);
}
