/* Which claims on memory are granted, and in what order. */
#include "engine/admission.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MIB = 1 << 20 };

static bool never_overdue(const void *owner G_GNUC_UNUSED) {
    return false;
}

static void ignore_decision(void *owner G_GNUC_UNUSED) {}

static void quick_jobs_stay_within_the_pinned_pool(void **state G_GNUC_UNUSED) {
    Admission admission;
    admission_init(&admission, MIB, 100, 10, 1, (AdmissionHooks){never_overdue, ignore_decision});
    Claim claims[4];
    for (int index = 0; index < 4; index++) {
        claims[index] = (Claim){.pinned_input_bytes = 20, .pinned_result_bytes = 20};
        assert_int_equal(admission_enter(&admission, &claims[index], NULL), index < 3);
        assert_int_equal(claims[index].held, index < 2);
    }
    admission_leave(&admission, &claims[0], 0);
    assert_true(claims[2].held && admission_check_room(&admission, NULL));
    claims[0] = (Claim){.pinned_input_bytes = 90, .serial_share = admission.serial_shares};
    assert_true(admission_enter(&admission, &claims[0], NULL) &&
                admission_check_room(&admission, NULL));
    admission_clear(&admission);
}

static void parts_pass_whatever_waits_for_their_whole(void **state G_GNUC_UNUSED) {
    Admission admission;
    admission_init(&admission, 1000, 100, 3, 9, (AdmissionHooks){never_overdue, ignore_decision});
    const Claim whole = {.host_bytes = 200, .is_slow = true, .whole_share = admission.whole_shares};
    Claim first = whole, second = whole, large = {.host_bytes = 900};
    Claim part = {.host_bytes = 500, .is_part = true};
    Claim *const claims[] = {&first, &second, &large, &part};
    for (size_t index = 0; index < G_N_ELEMENTS(claims); index++)
        assert_true(admission_enter(&admission, claims[index], NULL));
    assert_true(first.held && !second.held && !large.held && part.held);
    assert_int_equal(admission_status(&admission).running, 1);
    assert_true(admission_grow(&admission, &first, 300) && !admission_grow(&admission, &first, 1));
    admission_leave(&admission, &part, 0);
    admission_leave(&admission, &first, 0);
    assert_true(large.held);
    admission_leave(&admission, &large, 0);
    assert_true(second.held);
    admission_leave(&admission, &second, 0);
    assert_int_equal(admission.host_used + admission.whole_shares->bytes, 0);
    admission_clear(&admission);
}

static void short_wholes_pass_long_ones(void **state G_GNUC_UNUSED) {
    Admission admission;
    admission_init(&admission, 1000, 100, 9, 1, (AdmissionHooks){never_overdue, ignore_decision});
    Claim claims[3];
    for (int index = 0; index < 3; index++) {
        claims[index] = (Claim){.host_bytes = 9, .whole_share = &admission.whole_shares[index < 2]};
        assert_true(admission_enter(&admission, &claims[index], NULL));
        assert_int_equal(claims[index].held, index != 1);
    }
    admission_clear(&admission);
}

/* Four of the claims fit their share. */
static void check_serial_share(Claim serial, Claim quick) {
    Admission admission;
    admission_init(&admission, MIB, 100, 10, 1, (AdmissionHooks){never_overdue, ignore_decision});
    static _Alignas(ARENA_ALIGNMENT) uint8_t block[MIB];
    serial.serial_share = admission.serial_shares;
    serial.arena = quick.arena = arena_new(block, MIB);
    Claim claims[5];
    for (int index = 0; index < 5; index++) {
        claims[index] = serial;
        assert_true(admission_enter(&admission, &claims[index], NULL));
        assert_int_equal(claims[index].held, index < 4);
    }
    assert_true(admission_enter(&admission, &quick, NULL) && quick.held);
    assert_int_equal(admission_status(&admission).waiting, 1);
    admission_leave(&admission, &quick, 0);
    for (int index = 0; index < 5; index++) {
        assert_true(claims[index].held);
        admission_leave(&admission, &claims[index], 0);
    }
    assert_int_equal(serial.serial_share->bytes + admission.pinned_results[true], 0);
    arena_free(serial.arena);
    admission_clear(&admission);
}

static void serial_jobs_leave_memory_for_quick_ones(void **state G_GNUC_UNUSED) {
    const Claim quick = {.pinned_result_bytes = 1, .device_bytes = MIB / 8};
    check_serial_share(
        (Claim){.pinned_input_bytes = 2, .pinned_result_bytes = 20, .device_bytes = 1}, quick);
    check_serial_share((Claim){.device_bytes = MIB / 6}, quick);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_jobs_stay_within_the_pinned_pool),
        cmocka_unit_test(parts_pass_whatever_waits_for_their_whole),
        cmocka_unit_test(short_wholes_pass_long_ones),
        cmocka_unit_test(serial_jobs_leave_memory_for_quick_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
