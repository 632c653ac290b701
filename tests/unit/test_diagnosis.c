/* What an operator reads when the GPU cannot be used. */
#include "cuda/diagnosis.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_says(GError **error, const char *pattern) {
    if (!g_pattern_match_simple(pattern, (*error)->message))
        fail_msg("\"%s\" does not match \"%s\"", (*error)->message, pattern);
    g_clear_error(error);
}

static void an_old_driver_is_told_from_a_missing_one(void **state G_GNUC_UNUSED) {
    GError *error = NULL;
    diagnose_driver((CudaVersions){"sm_90", 13000, 12020}, &error);
    assert_says(&error, "*too old*12.2*13.0*update the driver*--with-cuda=DIR*");
    diagnose_driver((CudaVersions){"sm_90", 13000, 0}, &error);
    assert_says(&error, "no NVIDIA driver*install*");
}

static void missing_code_names_the_card_and_the_flag(void **state G_GNUC_UNUSED) {
    GError *error = NULL;
    const CudaVersions versions = {"sm_90 compute_90", 13000, 13000};
    diagnose_missing_code(versions, "A10", 86, &error);
    assert_says(&error, "*A10 (sm_86)*sm_90 compute_90*--with-cuda-arch=86");
    diagnose_missing_code(versions, "V100", 70, &error);
    assert_says(&error, "*--with-cuda-arch=70 and CUDA 12 or older");
    diagnose_missing_code(versions, "M40", 52, &error);
    assert_says(&error, "M40 (sm_52) is too old*--backend cpu");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_driver_is_told_from_a_missing_one),
        cmocka_unit_test(missing_code_names_the_card_and_the_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
