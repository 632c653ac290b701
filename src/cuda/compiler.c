/* Compiles site filters with NVRTC. */
#include "cuda/internal.h"
#include "cuda/library.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ERRORS_TOLD = 3 };

typedef struct Program Program;

/* A part of a program's output. */
typedef struct {
    int (*size)(Program *program, size_t *bytes);
    int (*copy)(Program *program, char *target);
} Output;

/* Declared here since NVRTC's header comes in a package that the build does not need. Each function
 * returns 0 on success. */
static struct {
    int (*create)(Program **program, const char *code, const char *name, int header_count,
                  const char *const *header_texts, const char *const *header_names);
    int (*compile)(Program *program, int option_count, const char *const *options);
    int (*destroy)(Program **program);
    int (*count_architectures)(int *count);
    int (*list_architectures)(int *architectures);
    Output log, cubin, ptx;
    bool loaded;
} nvrtc;

/* The build copies these in from the source tree. */
static const struct {
    const char *name, *text;
} HEADERS[] = {
#include "src/cuda/filter_headers.inc"
};

bool cuda_find_compiler(GError **error) {
    static const Symbol SYMBOLS[] = {
        {"nvrtcCreateProgram", &nvrtc.create},
        {"nvrtcCompileProgram", &nvrtc.compile},
        {"nvrtcDestroyProgram", &nvrtc.destroy},
        {"nvrtcGetNumSupportedArchs", &nvrtc.count_architectures},
        {"nvrtcGetSupportedArchs", &nvrtc.list_architectures},
        {"nvrtcGetProgramLogSize", &nvrtc.log.size},
        {"nvrtcGetProgramLog", &nvrtc.log.copy},
        {"nvrtcGetCUBINSize", &nvrtc.cubin.size},
        {"nvrtcGetCUBIN", &nvrtc.cubin.copy},
        {"nvrtcGetPTXSize", &nvrtc.ptx.size},
        {"nvrtcGetPTX", &nvrtc.ptx.copy},
        {NULL},
    };
    const int major = CUDART_VERSION / 1000;
    g_autofree char *file_name =
        g_strdup_printf("libnvrtc.so.%d%s", major, major == 11 ? ".2" : "");
    g_autoptr(GError) cause = NULL;
    nvrtc.loaded = nvrtc.loaded || library_load(file_name, SYMBOLS, &cause);
    return nvrtc.loaded ||
           fail(error, ERROR_NOT_IMPLEMENTED,
                "site filters need NVRTC (%s); install it for CUDA %d, or list its folder in "
                "/etc/ld.so.conf",
                cause->message, major);
}

static GBytes *read_output(Program *program, const Output *output) {
    size_t bytes = 0;
    output->size(program, &bytes);
    char *data = g_malloc0(bytes + 1);
    output->copy(program, data);
    return g_bytes_new_take(data, bytes);
}

/* The newest that NVRTC knows and the card runs, or else the oldest. */
static int choose_architecture(int capability) {
    int count = 0;
    nvrtc.count_architectures(&count);
    g_autofree int *ascending = g_new0(int, (size_t)count + 1);
    nvrtc.list_architectures(ascending);
    while (count > 1 && ascending[count - 1] > capability)
        count--;
    return ascending[MAX(count - 1, 0)];
}

static Program *create_program(const char *code) {
    const char *names[G_N_ELEMENTS(HEADERS)], *texts[G_N_ELEMENTS(HEADERS)];
    for (size_t index = 0; index < G_N_ELEMENTS(HEADERS); index++) {
        names[index] = HEADERS[index].name;
        texts[index] = HEADERS[index].text;
    }
    Program *program = NULL;
    nvrtc.create(&program, code, SITE_FILE_NAME, G_N_ELEMENTS(HEADERS), texts, names);
    return program;
}

static bool compile(Program *program, const char *kind, int architecture) {
    g_autofree char *line =
        g_strdup_printf("-arch=%s_%d -std=c++17 -default-device -DSTEP_SOURCE_OFFSET=%zu "
                        "-DSTEP_TARGET_OFFSET=%zu -DSTEP_FILTER_OFFSET=%zu",
                        kind, architecture, offsetof(Step, source), offsetof(Step, target),
                        offsetof(Step, site_filter));
    g_auto(GStrv) options = g_strsplit(line, " ", -1);
    return nvrtc.compile(program, (int)g_strv_length(options), (const char *const *)options) == 0;
}

/* Gives the first errors that have a line in the file, or else the whole log. */
static void fail_with_log(const char *path, const char *log, GError **error) {
    g_autoptr(GRegex) pattern = g_regex_new("^(" SITE_FILE_NAME "|" SITE_WRAPPER_NAME
                                            ")\\((\\d+)\\): [a-z ]*error[^:]*: (.*)$",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GString) errors = g_string_new(NULL);
    g_regex_match(pattern, log, 0, &match);
    for (int told = 0; told < MOST_ERRORS_TOLD && g_match_info_matches(match); told++) {
        g_autofree char *file = g_match_info_fetch(match, 1);
        const bool in_wrapper = g_str_equal(file, SITE_WRAPPER_NAME);
        if (in_wrapper && told > 0)
            break;
        g_autofree char *text = g_match_info_expand_references(
            match,
            in_wrapper ? "line \\2: the file must define Pixel filter(Window, Arguments), and "
                         "close its braces"
                       : "line \\2: \\3",
            NULL);
        g_string_append_printf(errors, "%s%.300s", told ? "; " : "", text);
        g_match_info_next(match, NULL);
    }
    g_autofree char *whole = g_strstrip(g_strdelimit(g_strdup(log), "\n", ' '));
    if (errors->len)
        fail(error, ERROR_BROKEN_FILTER, "%s, %s", path, errors->str);
    else
        fail(error, ERROR_BROKEN_FILTER, "%s: %.900s", path, whole);
}

GBytes *cuda_compile_filter(const char *path, const char *code, const DeviceInfo *device,
                            GError **error) {
    if (!cuda_find_compiler(error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    const int capability =
        device ? (int)strtol(device->architecture + strlen("sm_"), NULL, 10) : INT_MAX;
    const int architecture = choose_architecture(capability);
    /* For a card that is newer than NVRTC, the driver finishes the work. */
    const bool portable = device && architecture < capability;
    Program *program = create_program(code);
    const bool compiled = compile(program, portable ? "compute" : "sm", architecture);
    g_autoptr(GBytes) output = read_output(program, !compiled  ? &nvrtc.log
                                                    : portable ? &nvrtc.ptx
                                                               : &nvrtc.cubin);
    nvrtc.destroy(&program);
    if (compiled)
        return g_steal_pointer(&output);
    fail_with_log(path, g_bytes_get_data(output, NULL), error);
    return NULL;
}
