/* Describes a file to the device's decoder, from the header as libjpeg read it. A header that
 * libjpeg would refuse only when it starts to decode is left for it to refuse. */
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/reader.h"
#include "image/stream.h"

#include <string.h>

enum { LARGEST_DC_VALUE = 15 };

static bool is_one_huffman_scan(const struct jpeg_decompress_struct *library) {
    if (library->progressive_mode || library->arith_code ||
        library->comps_in_scan != library->num_components)
        return false;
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

/* `list` starts zeroed. */
static bool copy_codes(JHUFF_TBL *const *tables, int number, bool is_dc, JpegCodeList *list) {
    const JHUFF_TBL *table = number < NUM_HUFF_TBLS ? tables[number] : NULL;
    if (!table)
        return false;
    size_t count = 0, code_space = 0;
    for (int length = 1; length <= 16; length++) {
        count += table->bits[length];
        code_space += (size_t)table->bits[length] << (16 - length);
    }
    if (count > sizeof list->values || code_space >= 1 << 16)
        return false;
    for (size_t index = 0; is_dc && index < count; index++) {
        if (table->huffval[index] > LARGEST_DC_VALUE)
            return false;
    }
    memcpy(list->counts, table->bits + 1, sizeof list->counts);
    memcpy(list->values, table->huffval, count);
    return true;
}

static bool describe_component(const struct jpeg_decompress_struct *library, int index,
                               JpegDecoding *decoding, JpegDecodingTables *tables) {
    const jpeg_component_info *component = &library->comp_info[index];
    int number = component->quant_tbl_no;
    const JQUANT_TBL *quantisers = number < NUM_QUANT_TBLS ? library->quant_tbl_ptrs[number] : NULL;
    JpegCodePair *pair = &tables->code_pairs[decoding->code_pair_count];
    if (!quantisers ||
        !copy_codes(library->dc_huff_tbl_ptrs, component->dc_tbl_no, true, &pair->dc) ||
        !copy_codes(library->ac_huff_tbl_ptrs, component->ac_tbl_no, false, &pair->ac))
        return false;
    memcpy(tables->quantisers[index], quantisers->quantval, sizeof tables->quantisers[index]);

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

static bool describe_scan(const struct jpeg_decompress_struct *library, JpegDecoding *decoding,
                          JpegDecodingTables *tables) {
    if (!is_one_huffman_scan(library) || !describe_sampling(library, decoding))
        return false;
    decoding->restart_interval = (int32_t)library->restart_interval;
    for (int index = 0; index < library->num_components; index++) {
        if (!describe_component(library, index, decoding, tables))
            return false;
    }
    return true;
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
    JpegDecodingTables tables = {0};
    if (!jpeg_reader_open(&reader, input, NULL) ||
        !describe_scan(&reader.library, &step.jpeg_decoding, &tables))
        return false;
    size_t scan_bytes = reader.library.src->bytes_in_buffer;
    /* A block takes two bits at least. */
    size_t luma_blocks = (size_t)(header->width / DCTSIZE) * (size_t)(header->height / DCTSIZE);
    if (scan_bytes <= luma_blocks / 4 || scan_bytes > JPEG_DECODING_MAX_BYTES)
        return false;

    g_autoptr(GBytes) table = g_bytes_new(&tables, sizeof tables);
    *planes = add_decoding(graph, &step, file_tail(graph, input, scan_bytes), header, table);
    return true;
}
