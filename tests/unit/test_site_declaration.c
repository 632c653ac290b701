/* The declarations in a site filter's file. */
#include "ops/site_filter_operation.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define HEAD "// @summary A test\n// @radius 1\n"

static SiteFilterOperation *declare(const char *text, GError **error) {
    g_autoptr(GBytes) file = g_bytes_new(text, strlen(text));
    return site_filter_operation_new("test", "test.cu", file, error);
}

static void spellings_of_one_file_agree(void **state G_GNUC_UNUSED) {
    static const char *const FILES[] = {
        "// @summary A test\n// @integer size 1 to 8, default 4: How far: in pixels\n"
        "// @number gain -0.5 to 1e3: Required\n// @radius size\n// @alpha premultiplied\n",
        "\xef\xbb\xbf//@RADIUS: Size\r\n  ///  @summary\tA test  \r\n// by a@b.example \xe9\r\n"
        "// @integer size, from 1 to 8 default 4 : How far: in pixels\r\n"
        "//\xc2\xa0@number gain -.5 to 1000:Required\r\n// @alpha Premultiplied",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(FILES); i++) {
        g_autoptr(SiteFilterOperation) operation = declare(FILES[i], NULL);
        assert_non_null(operation);
        const Argument *arguments = operation->operation.arguments.items;
        assert_string_equal(operation->operation.summary, "A test");
        assert_int_equal(operation->operation.arguments.count, 3);
        assert_string_equal(arguments[0].fallback, "4");
        assert_string_equal(arguments[0].summary, "How far: in pixels");
        assert_true(argument_is_required(&arguments[1]));
        assert_true(arguments[1].minimum == -0.5 && arguments[1].maximum == 1000);
        assert_string_equal(arguments[2].name, "border");
        const Step step =
            site_filter_operation_step(operation, 0, (float[SITE_FILTER_MAX_ARGUMENTS]){7, 2});
        assert_int_equal(step.site_filter.radius, 7);
        assert_true(step.site_filter.premultiplied);
    }
}

static void assert_refused(const char *text, const char *expected) {
    g_autoptr(GError) error = NULL;
    assert_null(declare(text, &error));
    if (!g_str_has_prefix(error->message, "test.cu, ") || !strstr(error->message, expected))
        fail_msg("\"%s\" is missing from: %s", expected, error->message);
}

static void mistakes_name_their_line_and_cause(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"", "line 1: @summary is missing"},
        {"// @summary A test", "line 1: @radius is missing"},
        {"\n// @summary", "line 2: @summary has no value"},
        {"// @summary A\n// @radius 17\n\n", "line 2: @radius must be"},
        {"// @summary A\n// @radius r\n// @number r 0 to 4: A", "line 2: @radius must be"},
        {"// @summary A\n// @radius r\n// @integer r 0 to 17: A", "line 2: @radius must be"},
        {"// @summary A\n// @radius r\n// @integer r -1 to 4: A", "line 2: @radius must be"},
        {HEAD "// @radius 2", "line 3: @radius is already given on line 2"},
        {HEAD "// @numbr a 0 to 1: A",
         "line 3: unknown declaration 'numbr'. Did you mean 'number'"},
        {HEAD "// @alpha straight", "line 3: @alpha must be keep or premultiplied"},
        {HEAD "// @number a 0..1: A", "line 3: write an argument like"},
        {HEAD "// @number a 0 to 1", "line 3: write an argument like"},
        {HEAD "// @number a 0 to 0,5: A", "line 3: write an argument like"},
        {HEAD "// @number a nan to 1: A", "line 3: the minimum must be a number"},
        {HEAD "// @integer a 0 to 1.5: A", "line 3: the maximum must be a whole number"},
        {HEAD "// @number a 1 to 0: A", "line 3: the range of a runs backwards"},
        {HEAD "// @number a 0 to 1, default 2: A", "line 3: the default of a must be"},
        {HEAD "// @number Border 0 to 1: A", "line 3: the name Border is taken"},
        {HEAD "// @number a 0 to 1: A\n// @integer A 0 to 1: A", "line 4: the name A is taken"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_refused(CASES[i][0], CASES[i][1]);
}

static void the_limit_on_arguments_holds_exactly(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) text = g_string_new(HEAD);
    for (int i = 0; i < SITE_FILTER_MAX_ARGUMENTS; i++)
        g_string_append_printf(text, "// @number a%d 0 to 1: A\n", i);
    g_autoptr(SiteFilterOperation) operation = declare(text->str, NULL);
    assert_int_equal(operation->operation.arguments.count, ARGUMENTS_MAX);
    assert_refused(g_string_append(text, "// @number z 0 to 1: A")->str, "at most 15 arguments");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_file_agree),
        cmocka_unit_test(mistakes_name_their_line_and_cause),
        cmocka_unit_test(the_limit_on_arguments_holds_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
