/* The simulator runs a right kernel and batch, and stops each that has one thing wrong, saying what and where. */
#include "engine.h"

/* The kernel adds 1 to the first dword of surface 0, by way of both pipes. */
enum { SET_ADDRESS, LOAD, TO_FLOAT, ADD, TO_INTEGER, STORE, COPY_HEADER, END, KERNEL_LENGTH };
enum { ADDRESS_GRF = 2, VALUE_GRF, FLOAT_GRF, RESULT_GRF, START = 41 };

struct fixture {
    struct engine engine;
    struct intel_inst kernel[KERNEL_LENGTH];
};

static struct intel_operand grf(unsigned number, enum intel_type type)
{
    return (struct intel_operand){INTEL_GRF, type, number, .vstride = 1, .width = 1};
}

static struct intel_inst alu(enum intel_opcode opcode, struct intel_operand dst, struct intel_operand x,
                             struct intel_swsb swsb)
{
    dst.hstride = 1;
    return (struct intel_inst){opcode, .size = 8, .swsb = swsb, .dst = dst, .src[0] = x};
}

static struct intel_inst transfer(bool stores, unsigned token)
{
    struct intel_lsc_message desc = {stores ? INTEL_LSC_STORE : INTEL_LSC_LOAD,
                                     INTEL_LSC_ADDRESS_32,
                                     INTEL_LSC_DATA_32,
                                     .response_length = !stores,
                                     .length = 1,
                                     .space = INTEL_LSC_SPACE_BINDLESS};
    struct intel_inst send = {INTEL_OP_SEND, .size = 8, .function = INTEL_UNIT_UNTYPED,
                              .swsb = {1, .token_use = INTEL_TOKEN_SET, .token = token},
                              .src[0] = grf(ADDRESS_GRF, INTEL_UD)};
    send.desc = intel_lsc_message_bits(&desc);
    send.ex_desc = intel_extended_message_bits(&(struct intel_extended_message){.data_length = stores});
    *(stores ? &send.src[1] : &send.dst) = grf(stores ? RESULT_GRF : VALUE_GRF, INTEL_UD);
    return send;
}

static int set_up(void **state)
{
    static struct fixture fixture;
    const struct intel_swsb none = {0}, last_float = {1, INTEL_PIPE_FLOAT},
                            loaded = {.token_use = INTEL_TOKEN_WAIT_DST};
    struct intel_inst *kernel = fixture.kernel;
    kernel[SET_ADDRESS] =
        alu(INTEL_OP_MOV, grf(ADDRESS_GRF, INTEL_UD), (struct intel_operand){INTEL_IMM, INTEL_UD}, none);
    kernel[LOAD] = transfer(false, 0);
    kernel[TO_FLOAT] = alu(INTEL_OP_MOV, grf(FLOAT_GRF, INTEL_F), grf(VALUE_GRF, INTEL_UD), loaded);
    kernel[ADD] = alu(INTEL_OP_ADD, grf(FLOAT_GRF, INTEL_F), grf(FLOAT_GRF, INTEL_F), last_float);
    kernel[ADD].src[1] = (struct intel_operand){INTEL_IMM, INTEL_F, .immediate = float_to_bits(1)};
    kernel[TO_INTEGER] = alu(INTEL_OP_MOV, grf(RESULT_GRF, INTEL_UD), grf(FLOAT_GRF, INTEL_F), last_float);
    kernel[STORE] = transfer(true, 1);
    kernel[COPY_HEADER] = alu(INTEL_OP_MOV, grf(INTEL_FIRST_EOT_GRF, INTEL_UD), grf(0, INTEL_UD), none);
    kernel[END] = (struct intel_inst){INTEL_OP_SEND,
                                      .size = 8,
                                      .function = INTEL_UNIT_GATEWAY,
                                      .end_of_thread = true,
                                      .swsb = {1, INTEL_PIPE_ALL},
                                      .src[0] = grf(INTEL_FIRST_EOT_GRF, INTEL_UD)};
    kernel[END].desc = intel_gateway_message_bits(&(struct intel_gateway_message){INTEL_GATEWAY_END, .length = 1});

    engine_begin(&fixture.engine);
    engine_set_surface(&fixture.engine, 0, INTEL_SURFACE_BUFFER, ENGINE_DATA, 4, 1);
    fixture.engine.memory[ENGINE_DATA] = START;
    *state = &fixture;
    return 0;
}

static void dispatch(struct fixture *fixture)
{
    for (unsigned i = 0; i < KERNEL_LENGTH; i++)
        intel_encode(&fixture->kernel[i], (uint64_t *)(fixture->engine.memory + ENGINE_CODE) + 2 * (size_t)i);
    ENGINE_EMIT(&fixture->engine, compute_walker, .last_thread_mask = UINT8_MAX, .groups_x = 1, .groups_y = 1,
                .groups_z = 1, .kernel = ENGINE_CODE, .threads = 1);
}

static void expect_fault(struct fixture *fixture, const char *cause, const char *place)
{
    assert_false(engine_run(&fixture->engine));
    if (!strstr(fixture->engine.fault, cause) || !strstr(fixture->engine.fault, place))
        fail_msg("expected '%s' and '%s' in: %s", cause, place, fixture->engine.fault);
}

static void expect_kernel_fault(struct fixture *fixture, const char *cause, unsigned instruction)
{
    char place[32];
    snprintf(place, sizeof place, "byte %u of the kernel", instruction * INTEL_INST_BYTES);
    dispatch(fixture);
    expect_fault(fixture, cause, place);
}

static void runs_right_code_twice_with_a_flush(void **state)
{
    struct fixture *fixture = *state;
    dispatch(fixture);
    ENGINE_EMIT(&fixture->engine, pipe_control, .hdc_flush = true, .untyped_flush = true, .streamer_stall = true);
    dispatch(fixture);
    assert_true(engine_run(&fixture->engine));
    assert_int_equal(fixture->engine.memory[ENGINE_DATA], START + 2);
}

static void catches_a_removed_flush(void **state)
{
    struct fixture *fixture = *state;
    dispatch(fixture);
    ENGINE_EMIT(&fixture->engine, pipe_control, .streamer_stall = true);
    expect_kernel_fault(fixture, "missing flush", LOAD);
}

static void catches_a_flush_without_a_stall(void **state)
{
    struct fixture *fixture = *state;
    dispatch(fixture);
    ENGINE_EMIT(&fixture->engine, pipe_control, .hdc_flush = true, .untyped_flush = true);
    expect_kernel_fault(fixture, "missing flush", LOAD);
}

static void catches_each_removed_dependency(void **state)
{
    const unsigned waiting[] = {LOAD, TO_FLOAT, ADD, TO_INTEGER, STORE, END};
    for (size_t i = 0; i < ARRAY_SIZE(waiting); i++) {
        set_up(state);
        struct fixture *fixture = *state;
        struct intel_swsb *swsb = &fixture->kernel[waiting[i]].swsb;
        *swsb = swsb->token_use == INTEL_TOKEN_SET
                    ? (struct intel_swsb){.token_use = INTEL_TOKEN_SET, .token = swsb->token}
                    : (struct intel_swsb){0};
        expect_kernel_fault(fixture, "missing dependency", waiting[i]);
    }
}

static void catches_a_wait_on_the_wrong_pipe(void **state)
{
    struct fixture *fixture = *state;
    fixture->kernel[TO_INTEGER].swsb.pipe = INTEL_PIPE_INT;
    expect_kernel_fault(fixture, "r4 is still to be written by the instruction 1 back in the float pipe", TO_INTEGER);
}

static void catches_an_overwritten_payload(void **state)
{
    struct fixture *fixture = *state;
    fixture->kernel[COPY_HEADER].dst.number = RESULT_GRF;
    expect_kernel_fault(fixture, "r5 is still to be read by the owner of token $1", COPY_HEADER);
}

static void catches_an_unmapped_page(void **state)
{
    struct fixture *fixture = *state;
    engine_set_surface(&fixture->engine, 0, INTEL_SURFACE_BUFFER, ENGINE_SIZE, 4, 1);
    expect_kernel_fault(fixture, "page fault reading 4 bytes", LOAD);
}

static void catches_an_illegal_region(void **state)
{
    struct fixture *fixture = *state;
    fixture->kernel[ADD].src[0].vstride = 2;
    expect_kernel_fault(fixture, "moves a channel to another byte", ADD);
}

static void catches_an_unknown_instruction(void **state)
{
    struct fixture *fixture = *state;
    fixture->kernel[ADD].opcode = INTEL_OPCODE_LIMIT - 1;
    expect_kernel_fault(fixture, "not modelled", ADD);
}

static void catches_an_unknown_field(void **state)
{
    struct fixture *fixture = *state;
    ENGINE_EMIT(&fixture->engine, pipe_control, .streamer_stall = true);
    fixture->engine.next[1 - INTEL_DWORDS_pipe_control] |= BIT(31);
    expect_fault(fixture, "bits 0x80000000 in dword 1", "pipe_control at 0x");
}

static void catches_state_that_was_never_set(void **state)
{
    struct fixture *fixture = *state;
    fixture->engine.next -= INTEL_DWORDS_compute_front_end;
    dispatch(fixture);
    expect_fault(fixture, "compute_front_end is used but was never set", "compute_walker at 0x");
}

#define TEST(function) cmocka_unit_test_setup(function, set_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(runs_right_code_twice_with_a_flush), TEST(catches_a_removed_flush),
        TEST(catches_a_flush_without_a_stall),    TEST(catches_each_removed_dependency),
        TEST(catches_a_wait_on_the_wrong_pipe),   TEST(catches_an_overwritten_payload),
        TEST(catches_an_unmapped_page),           TEST(catches_an_illegal_region),
        TEST(catches_an_unknown_instruction),     TEST(catches_an_unknown_field),
        TEST(catches_state_that_was_never_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
