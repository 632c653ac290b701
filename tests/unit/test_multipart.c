#include "base/multipart.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TYPE "multipart/form-data; boundary=XY"
#define FILE_PART "--XY\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n"

/* Lists the parts as name=data; or, for a file, name@data;. Reads from an exact copy, so that a
 * sanitizer sees any step past the end. */
static GString *list_parts(const char *type, const char *text, size_t size, GError **error) {
    g_autofree char *body = g_memdup2(text, size);
    g_autoptr(GString) list = g_string_new(NULL);
    Multipart reader;
    if (!multipart_open(&reader, type, body, size, error))
        return NULL;
    while (reader.next) {
        Part part;
        if (!multipart_read(&reader, &part, error))
            return NULL;
        g_string_append_printf(list, "%s%c", part.name, part.has_filename ? '@' : '=');
        g_string_append_len(list, part.data, (gssize)part.size);
        g_string_append_c(list, ';');
    }
    return g_steal_pointer(&list);
}

static void forms_are_read_as_clients_write_them(void **state G_GNUC_UNUSED) {
    const char *const cases[][3] = {
        {TYPE, FILE_PART "data\r\n--XY--\r\n", "f@data;"},
        {TYPE "; charset=UTF-8", FILE_PART "data\r\n--XY--", "f@data;"},
        {"Multipart/Form-Data;charset=utf-8;BOUNDARY=\"XY\"", FILE_PART "\r\n--XY--", "f@;"},
        {TYPE, "preamble\r\n" FILE_PART "data\r\n--XY-- \r\nepilogue", "f@data;"},
        {TYPE, FILE_PART "a\r\n--XYZ\r\n--XY--b\r\r\n--XY--", "f@a\r\n--XYZ\r\n--XY--b\r;"},
        {TYPE, "--XY\ncontent-disposition:form-data;name=f\n\ndata\r\n--XY--\n", "f=data\r;"},
        {TYPE,
         "--XY\r\nContent-Type: a/b\r\nContent-Disposition: form-data;\r\n name=f; "
         "filename*=utf-8''a\r\n\r\ndata\r\n--XY--",
         "f@data;"},
        {TYPE,
         "--XY \r\nContent-Disposition: form-data; filename=\"a\\\"; name=b\"; name=\"f\"\r\n\r\n"
         "1\r\n--XY\r\n\r\n2\r\n--XY--",
         "f@1;=2;"},
        {TYPE, "--XY--\r\n", ""},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        const char *const *row = cases[index];
        assert_true(multipart_is_declared(row[0]));
        g_autoptr(GString) list = list_parts(row[0], row[1], strlen(row[1]), NULL);
        assert_non_null(list);
        assert_string_equal(list->str, row[2]);
    }
}

static void broken_forms_say_what_is_wrong(void **state G_GNUC_UNUSED) {
    const char *const cases[][3] = {
        {"multipart/form-data", FILE_PART "data\r\n--XY--", "no usable boundary"},
        {TYPE "Z", FILE_PART "data\r\n--XY--", "lacks the boundary"},
        {TYPE, FILE_PART "data", "closing boundary"},
        {TYPE, "--XY\r\nContent-Transfer-Encoding: BASE64\r\n\r\nAA\r\n--XY--", "BASE64"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        assert_null(list_parts(cases[index][0], cases[index][1], strlen(cases[index][1]), &error));
        assert_non_null(strstr(error->message, cases[index][2]));
    }
}

static void a_form_cut_anywhere_is_refused(void **state G_GNUC_UNUSED) {
    const char *form = FILE_PART "one\r\n" FILE_PART "two\r\n--XY--";
    for (size_t size = 1; size < strlen(form); size++) {
        g_autoptr(GError) error = NULL;
        assert_null(list_parts(TYPE, form, size, &error));
        assert_int_equal(error->code, ERROR_BAD_REQUEST);
    }
}

static void data_that_resembles_framing_survives(void **state G_GNUC_UNUSED) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const char alphabet[] = "\r\n--X";
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) form = g_string_new(FILE_PART);
        size_t size = (size_t)g_rand_int_range(random, 0, 40);
        for (size_t index = 0; index < size; index++)
            g_string_append_c(form, alphabet[g_rand_int_range(random, 0, sizeof alphabet)]);
        g_string_append(form, "\r\n--XY--\r\n");
        g_autoptr(GString) list = list_parts(TYPE, form->str, form->len, NULL);
        assert_int_equal(list->len, size + strlen("f@;"));
        assert_memory_equal(list->str + strlen("f@"), form->str + strlen(FILE_PART), size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_are_read_as_clients_write_them),
        cmocka_unit_test(broken_forms_say_what_is_wrong),
        cmocka_unit_test(a_form_cut_anywhere_is_refused),
        cmocka_unit_test(data_that_resembles_framing_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
