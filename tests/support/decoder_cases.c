#include "tests/support/decoder_cases.h"

#include "tests/support/decoder_rig.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    char *name;
    GByteArray *file;
    int32_t reduction;
    Expectation expectation;
    Rig *rig;
} Case;

static Backend *gpu;
static Queue *gpu_queue;
static Case cases[BATCH_FILES];
static int32_t case_count, batch_count, decoded_count;

static Encoded encoded(const GByteArray *file) {
    return (Encoded){file->data, file->len};
}

static void judge(const Case *one, uint32_t irregularity, const Image *planes) {
    if (one->expectation == (irregularity ? MUST_DECODE : MUST_HAND_BACK))
        fail_msg("%s, at 1/%d: irregularity %u", one->name, one->reduction, irregularity);
    if (!irregularity && !decoder_agrees(encoded(one->file), one->reduction, planes))
        fail_msg("%s, at 1/%d: the library disagrees", one->name, one->reduction);
    decoded_count += !irregularity;
}

static void case_clear(Case *one) {
    if (one->rig)
        rig_free(one->rig);
    g_free(one->name);
    g_byte_array_unref(one->file);
}

static void finish_batch(void) {
    Rig *rigs[BATCH_FILES];
    int32_t count = case_count;
    case_count = 0;
    for (int32_t index = 0; index < count; index++)
        rigs[index] = cases[index].rig;
    if (count > 0)
        rig_run(gpu_queue, rigs, count, batch_count++ % 2 ? 1 : 100);
    for (int32_t index = 0; index < count; index++) {
        Image planes = rig_result(rigs[index]);
        judge(&cases[index], graph_irregularity(rigs[index]->plan->graph), &planes);
        case_clear(&cases[index]);
    }
}

void cases_add(const char *name, GByteArray *file, int32_t reduction, Expectation expectation) {
    Case one = {g_strdup(name), g_byte_array_ref(file), reduction, expectation, NULL};
    DecoderLowering lowering = decoder_lower(encoded(file), reduction);
    if (lowering.graph && gpu_queue) {
        one.rig = decoder_rig_new(gpu, lowering);
        cases[case_count++] = one;
        if (case_count == BATCH_FILES)
            finish_batch();
        return;
    }
    Image planes = lowering.planes.image;
    g_autofree uint8_t *pixels = g_malloc(image_bytes(&planes));
    planes.data = pixels;
    judge(&one, lowering.graph ? decoder_model_run(encoded(file), &lowering, &planes) : UINT32_MAX,
          &planes);
    graph_free(lowering.graph);
    case_clear(&one);
}

int32_t cases_finish(void) {
    finish_batch();
    const int32_t count = decoded_count;
    decoded_count = 0;
    return count;
}

static void visit_folder(const char *path, const char *suffix,
                         void (*visit)(const char *path, GByteArray *file)) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        char *data;
        size_t size;
        visit_folder(child, suffix, visit);
        if (!g_str_has_suffix(name, suffix) || !g_file_get_contents(child, &data, &size, NULL))
            continue;
        g_autoptr(GByteArray) file = g_byte_array_new_take((uint8_t *)data, size);
        g_autoptr(Graph) graph = decoder_lower(encoded(file), 1).graph;
        if (graph)
            visit(child, file);
    }
}

void cases_visit_corpus(const char *suffix, void (*visit)(const char *path, GByteArray *file)) {
    const char *corpus = g_getenv("TEST_CORPUS");
    if (!corpus)
        skip();
    visit_folder(corpus, suffix, visit);
}

int cases_open(void **state G_GNUC_UNUSED) {
    gpu = rig_open_gpu();
    gpu_queue = gpu ? gpu->open_queue(gpu, false, NULL) : NULL;
    return gpu && !gpu_queue;
}

int cases_close(void **state G_GNUC_UNUSED) {
    if (gpu)
        gpu->close_queue(gpu_queue);
    backend_free(gpu);
    return 0;
}

gboolean cases_run_on_gpu(void) {
    return gpu != NULL;
}
