/* Describes a file to the device's decoder, from the header as libjpeg read it. A header that
 * libjpeg would refuse only when it starts to decode is left for it to refuse. */
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/script.h"
#include "image/stream.h"

#include <string.h>

static bool has_components_in_order(const struct jpeg_decompress_struct *library) {
    for (int index = 0; index < library->num_components; index++) {
        if (library->cur_comp_info[index] != &library->comp_info[index])
            return false;
    }
    return true;
}

static JpegSampling sampling_of(const jpeg_component_info *component) {
    return (JpegSampling){component->h_samp_factor, component->v_samp_factor};
}

static bool describe_sampling(const struct jpeg_decompress_struct *library,
                              JpegDecoding *decoding) {
    if (library->jpeg_color_space == JCS_GRAYSCALE) {
        decoding->luma = (JpegSampling){1, 1}; /* a lone component's factors mean nothing */
        return true;
    }
    if (library->jpeg_color_space != JCS_YCbCr)
        return false;
    JpegSampling luma = decoding->luma = sampling_of(&library->comp_info[0]);
    JpegSampling blue = decoding->chroma = sampling_of(&library->comp_info[1]);
    JpegSampling red = sampling_of(&library->comp_info[2]);
    return luma.across <= 2 && luma.down <= 2 && blue.across <= luma.across &&
           blue.down <= luma.down && red.across == blue.across && red.down == blue.down &&
           luma.across * luma.down + 2 * blue.across * blue.down <= JPEG_DECODING_MAX_MCU_BLOCKS;
}

static bool copy_quantisers(const struct jpeg_decompress_struct *library,
                            uint16_t quantisers[3][DCTSIZE2]) {
    for (int index = 0; index < library->num_components; index++) {
        const int number = library->comp_info[index].quant_tbl_no;
        const JQUANT_TBL *table = number < NUM_QUANT_TBLS ? library->quant_tbl_ptrs[number] : NULL;
        if (!table)
            return false;
        memcpy(quantisers[index], table->quantval, sizeof quantisers[index]);
    }
    return true;
}

static bool describe_component(const struct jpeg_decompress_struct *library, int index,
                               JpegDecoding *decoding, JpegDecodingTables *tables) {
    const jpeg_component_info *component = &library->comp_info[index];
    JpegCodePair *pair = &tables->code_pairs[decoding->code_pair_count];
    if (!jpeg_copy_codes(library, true, component->dc_tbl_no, &pair->dc) ||
        !jpeg_copy_codes(library, false, component->ac_tbl_no, &pair->ac))
        return false;
    int32_t first_equal = 0;
    while (memcmp(&tables->code_pairs[first_equal], pair, sizeof *pair) != 0)
        first_equal++;
    decoding->code_pairs[index] = first_equal;
    if (first_equal == decoding->code_pair_count)
        decoding->code_pair_count++;
    else
        *pair = (JpegCodePair){0};
    return true;
}

/* This and the next return the step's table, or NULL. */
static GBytes *describe_scan(const struct jpeg_decompress_struct *library, JpegDecoding *decoding) {
    JpegDecodingTables tables = {0};
    if (!has_components_in_order(library) || !copy_quantisers(library, tables.quantisers))
        return NULL;
    decoding->restart_interval = (int32_t)library->restart_interval;
    for (int index = 0; index < library->num_components; index++) {
        if (!describe_component(library, index, decoding, &tables))
            return NULL;
    }
    return g_bytes_new(&tables, sizeof tables);
}

/* The device walks all scans of a progression at once, but each more slowly than a core does. */
static bool is_sooner_on_cpu(const struct jpeg_decompress_struct *library,
                             const JpegScript *script) {
    double longest = 0;
    for (const JpegScan *scan = script->scans; scan < script->scans + script->scan_count; scan++)
        longest = MAX(longest, scan->end - scan->start);
    const double pixels = (double)library->image_width * library->image_height;
    const double cpu_ns = 36 * (double)library->src->bytes_in_buffer + 5 * pixels;
    const double gpu_ns = 700000 + 100 * longest + 2 * pixels;
    return !library->progressive_mode || cpu_ns < gpu_ns;
}

static GBytes *describe_script(const struct jpeg_decompress_struct *library, bool cpu_is_idle) {
    JpegScript script;
    memset(&script, 0, offsetof(JpegScript, codes));
    if (!copy_quantisers(library, script.quantisers) || !jpeg_read_script(library, &script) ||
        (cpu_is_idle && is_sooner_on_cpu(library, &script)))
        return NULL;
    return g_bytes_new(&script, offsetof(JpegScript, codes) +
                                    (size_t)script.code_count * sizeof *script.codes);
}

static View file_tail(Graph *graph, Encoded input, size_t bytes) {
    View tail = graph_add_file(graph, input.data, input.size);
    tail.offset = input.size - bytes;
    tail.image = image_of_bytes(bytes);
    return tail;
}

/* Uploads `source`, and returns the planes that `step` decodes it to. */
static View add_decoding(Graph *graph, const Step *step, View source, const ImageHeader *header,
                         GBytes *table) {
    View uploaded = graph_add_image(graph, SPACE_WORKSPACE, source.image);
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_UPLOAD}, source, uploaded, NULL);
    Image shape = header_shape(header, step->jpeg_decoding.reduction);
    View planes = graph_add_image(
        graph, SPACE_WORKSPACE, image_planar(shape.width, shape.height, shape.channels, SAMPLE_U8));
    graph_add_step(graph, step, uploaded, planes, table);
    return planes;
}

bool jpeg_lower_decode(Graph *graph, const DecodeRequest *request, View *planes) {
    const Encoded input = request->file;
    const ImageHeader *header = request->header;
    g_auto(JpegReader) reader = {0};
    Step step = {.primitive = PRIMITIVE_JPEG_DECODE,
                 .jpeg_decoding = {header->width, header->height, .reduction = request->reduction}};
    JpegDecoding *decoding = &step.jpeg_decoding;
    if (!jpeg_reader_open(&reader, input, NULL) || reader.library.arith_code ||
        !describe_sampling(&reader.library, decoding))
        return false;
    decoding->has_script = jpeg_has_multiple_scans(&reader.library);
    const size_t scan_bytes = reader.library.src->bytes_in_buffer;
    /* A block takes two bits at least, or one in a progression. */
    const size_t luma_blocks =
        (size_t)(header->width / DCTSIZE) * (size_t)(header->height / DCTSIZE);
    if (scan_bytes <= luma_blocks / (decoding->has_script ? 8 : 4) ||
        scan_bytes > JPEG_DECODING_MAX_BYTES)
        return false;
    g_autoptr(GBytes) table = decoding->has_script
                                  ? describe_script(&reader.library, request->cpu_is_idle)
                                  : describe_scan(&reader.library, decoding);
    if (table)
        *planes = add_decoding(graph, &step, file_tail(graph, input, scan_bytes), header, table);
    return table != NULL;
}
