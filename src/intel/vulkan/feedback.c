/* Transform feedback, through the stream output stage. */
#include "intel/vulkan/errata.h"
#include "intel/vulkan/streamer.h"

enum { MAX_VERTEX_DWORDS = IR_FEEDBACK_MAX_BYTES / 4, NOT_CAPTURED = 0, UNWRITTEN = UINT16_MAX };

void intel_describe_feedback(struct vk_physical_device *physical)
{
    struct vk_properties *limits = &physical->properties;
    vk_describe_feedback(physical, INTEL_STREAMS);
    physical->extensions.EXT_primitives_generated_query = physical->features.primitivesGeneratedQuery = true;
    limits->maxTransformFeedbackBufferSize = INT32_MAX;
    limits->maxTransformFeedbackBufferDataSize = limits->maxTransformFeedbackStreamDataSize =
        4 * INTEL_MAX_DECLARATIONS;
}

/* For each dword of a vertex in the buffer, one more than its place in the URB. Returns how many there are. */
static unsigned find_sources(const struct ir_feedback *feedback, const struct intel_interface *interface,
                             unsigned buffer, uint16_t sources[MAX_VERTEX_DWORDS])
{
    unsigned end = 0, places[2];
    for (unsigned word = 0; word < ARRAY_SIZE(feedback->words); word++) {
        if (feedback->words[word].buffers & BIT(buffer)) {
            bool is_placed =
                intel_vertex_places(interface, word / 4, word % 4, places) && places[0] < 4 * interface->vertex_slots;
            sources[feedback->words[word].index] = is_placed ? places[0] + 1 : UNWRITTEN;
            end = MAX(end, feedback->words[word].index + 1u);
        }
    }
    return end;
}

static bool is_hole(unsigned source)
{
    return source == NOT_CAPTURED || source == UNWRITTEN;
}

/* A declaration takes rising components of one slot, or skips up to four dwords. Returns how many it covers. */
static unsigned declare(const uint16_t *sources, unsigned count, struct intel_stream_declaration *part)
{
    part->is_hole = is_hole(sources[0]);
    part->slot = part->is_hole ? 0 : (sources[0] - 1) / 4;
    unsigned taken = 0;
    for (; taken < MIN(count, 4) && is_hole(sources[taken]) == part->is_hole; taken++) {
        unsigned place = part->is_hole ? taken : sources[taken] - 1u;
        if (place / 4 != part->slot || BIT(place % 4) <= part->components)
            break;
        part->components |= BIT(place % 4);
    }
    return taken;
}

void intel_init_feedback(struct intel_pipeline *pipeline, const struct ir_feedback *feedback)
{
    struct intel_feedback_state *state = &pipeline->feedback;
    unsigned lengths[INTEL_STREAMS] = {0};
    for (unsigned buffer = 0; feedback->enabled && buffer < INTEL_STREAM_BUFFERS; buffer++) {
        uint16_t sources[MAX_VERTEX_DWORDS] = {NOT_CAPTURED};
        unsigned stream = feedback->streams[buffer], end = find_sources(feedback, pipeline->last, buffer, sources);
        for (unsigned done = 0; done < end;) {
            struct intel_stream_declaration part = {.buffer = buffer};
            done += declare(&sources[done], end - done, &part);
            if (lengths[stream] == INTEL_MAX_DECLARATIONS)
                arena_fail(&pipeline->base.arena, "a stream captures more than %d bytes of a vertex",
                           4 * INTEL_MAX_DECLARATIONS);
            state->rows[lengths[stream]++][stream] = intel_stream_declaration_bits(&part);
            state->header.lengths += BIT(8 * stream);
            state->header.buffers |= BIT(INTEL_STREAM_BUFFERS * stream + buffer);
            state->row_count = MAX(state->row_count, lengths[stream]);
        }
        state->pitches[buffer] = feedback->strides[buffer];
    }
}

/* Without a pixel shader or a test, the stage would drop primitives that an occlusion query counts (18022508906). */
void intel_emit_stream_output(struct intel_command_buffer *cmd, const struct intel_pipeline *pipeline)
{
    const struct vk_raster_state *raster = &cmd->base.base.state.raster;
    struct intel_stream_output state = {
        .discard = raster->discard,
        .force_drawing =
            raster->discard || pipeline->fragment.shader.width ? INTEL_DRAWING_IF_NEEDED : INTEL_DRAWING_ALWAYS,
        .keep_last = raster->provoking_vertex == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT,
    };
    if (cmd->captures && pipeline->feedback.row_count) {
        const uint16_t *pitches = pipeline->feedback.pitches;
        const struct intel_stream_read whole = {.last_row = pipeline->last->vertex_slots / 2 - 1};
        state.enable = state.statistics = true;
        state.reads = intel_stream_read_bits(&whole) * 0x01010101u;
        state.pitch_0 = pitches[0];
        state.pitch_1 = pitches[1];
        state.pitch_2 = pitches[2];
        state.pitch_3 = pitches[3];
    }
    intel_pack_stream_output(intel_reserve(cmd, INTEL_DWORDS_stream_output), &state);
}

static void emit_declarations(struct intel_command_buffer *cmd, const struct intel_feedback_state *state)
{
    const uint32_t row_dwords = state->row_count * sizeof state->rows[0] / 4;
    uint32_t *dwords = intel_reserve(cmd, INTEL_DWORDS_stream_declarations + row_dwords);
    intel_pack_stream_declarations(dwords, &state->header);
    dwords[0] += row_dwords;
    memcpy(dwords + INTEL_DWORDS_stream_declarations, state->rows, row_dwords * sizeof *dwords);
}

/* Neither the pipeline nor the buffers may change until the end. */
void backend_cmd_begin_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    const struct intel_pipeline *pipeline = CONTAINER_OF(cmd->graphics.pipeline, struct intel_pipeline, base);
    intel_allow_preemption(self, false);
    intel_before_stream_state(self);
    for (unsigned i = 0; i < INTEL_STREAM_BUFFERS; i++) {
        const struct vk_range *range = &cmd->feedback_buffers[i];
        const uint32_t dwords = MIN(range->size, INT32_MAX) / 4, offset = INTEL_REGISTER_STREAM_OFFSET + 4 * i;
        INTEL_EMIT_AS(self, INTEL_LAYOUT_stream_buffer + i, stream_buffer, .mocs = INTEL_MOCS_CACHED, .enable = dwords,
                      .address = range->address, .last_dword = MAX(dwords, 1) - 1);
        if (counters.addresses[i])
            INTEL_EMIT(self, load_register, .offset = offset, .address = counters.addresses[i]);
        else
            intel_set_register(self, offset, 0);
    }
    intel_after_stream_state(self);
    if (cmd->graphics.pipeline && pipeline->feedback.row_count) {
        emit_declarations(self, &pipeline->feedback);
        intel_after_stream_state(self);
        self->captures = true;
    }
}

void backend_cmd_end_feedback(struct vk_command_buffer *cmd, struct vk_feedback_counters counters)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    self->captures = false;
    intel_before_stream_state(self);
    for (unsigned i = 0; i < INTEL_STREAM_BUFFERS; i++)
        if (counters.addresses[i])
            INTEL_EMIT(self, store_register, .offset = INTEL_REGISTER_STREAM_OFFSET + 4 * i,
                       .address = counters.addresses[i]);
    intel_allow_preemption(self, true);
}

void backend_cmd_draw_feedback(struct vk_command_buffer *cmd, const struct vk_feedback_draw *source)
{
    struct intel_command_buffer *self = intel_commands_of(cmd);
    intel_load_general(self, INTEL_GPR_A, source->counter, sizeof(uint32_t));
    intel_set_general(self, INTEL_GPR_B, source->skipped);
    intel_compare_below(self, true, INTEL_GPR_C, INTEL_GPR_A, INTEL_GPR_B);
    intel_calculate(self, INTEL_STEP_SUBTRACT, INTEL_GPR_A, INTEL_GPR_A, INTEL_GPR_B);
    intel_calculate(self, INTEL_STEP_AND, INTEL_GPR_A, INTEL_GPR_A, INTEL_GPR_C);
    intel_divide(self, source->stride);
    INTEL_EMIT(self, copy_register, .from = intel_general_register(INTEL_GPR_B),
               .to = INTEL_REGISTER_DRAW_VERTEX_COUNT);
    intel_draw_counted(self, source->instance_count, source->first_instance);
}
