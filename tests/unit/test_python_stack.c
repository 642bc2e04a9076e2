/* What is left of a Python stack that was read late. Sanitizers: asan */
#include "record/cpu/python_stack.h"
#include "unit/unit.h"

#include "record/ingest/python_lines.h"

enum { MODULE = 0x1000, SOLVE = 0x2000, SPIN = 0x3000, NAP = 0x4000 };

static const struct python_stack earlier = {3,
                                            {{SPIN, 1, 0, 0}, {SOLVE, 2, 0, 0}, {MODULE, 3, 0, 0}}};

static const char *view_nothing(void *context, uint64_t address, size_t size) {
    (void)context, (void)address, (void)size;
    return NULL;
}

static int line_of(const struct python_frame *frame, unsigned version) {
    struct python python = {.layout = python_layout_find(version)};
    int32_t offset = python_frame_offset((struct python_reader){&python, view_nothing, NULL}, frame,
                                         &(struct python_code){.address = frame->code});
    return python_line_at(&(struct python_lines){.minor_version = version, .first_line = 7},
                          offset);
}

TEST(a_function_that_has_moved_on_keeps_its_time_but_not_its_line) {
    struct python_stack stack = {3, {{NAP, 1, 0, 0}, {SOLVE, 9, 0, 0}, {MODULE, 3, 0, 0}}};
    python_stack_keep_shared(&stack, &earlier);
    assert_int_equal(stack.count, 2);
    assert_int_equal(stack.frames[0].code, SOLVE);
    assert_int_equal(stack.frames[1].instruction, 3);
    for (unsigned version = 9; version <= 13; version++)
        assert_int_equal(line_of(&stack.frames[0], version), 0);
}

TEST(a_function_that_is_called_from_another_line_is_dropped) {
    struct python_stack stack = {3, {{SPIN, 1, 0, 0}, {SOLVE, 2, 0, 0}, {MODULE, 4, 0, 0}}};
    python_stack_keep_shared(&stack, &earlier);
    assert_int_equal(stack.count, 1);
    assert_int_equal(stack.frames[0].code, MODULE);
}

TEST(the_same_stack_is_kept_and_one_with_nothing_before_it_is_not) {
    struct python_stack stack = earlier;
    python_stack_keep_shared(&stack, &earlier);
    assert_int_equal(stack.count, 3);
    assert_int_equal(stack.frames[0].instruction, 1);
    python_stack_keep_shared(&stack, &(struct python_stack){0});
    assert_int_equal(stack.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_that_has_moved_on_keeps_its_time_but_not_its_line),
        cmocka_unit_test(a_function_that_is_called_from_another_line_is_dropped),
        cmocka_unit_test(the_same_stack_is_kept_and_one_with_nothing_before_it_is_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
