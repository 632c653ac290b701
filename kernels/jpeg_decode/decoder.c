#include "kernels/jpeg_decode/decoder.h"

enum { USUAL_SPAN_WORDS = 23, LONGEST_FLAT_WORDS = 48, SCRATCH_ALIGNMENT = 128 };

static void add_component(const JpegDecoding *decoding, JpegSampling sampling, int32_t block_size,
                          Decoder *decoder) {
    int32_t index = decoder->component_count++;
    int32_t across = divide_up(decoding->width * sampling.across, 8 * decoding->luma.across);
    int32_t down = divide_up(decoding->height * sampling.down, 8 * decoding->luma.down);
    decoder->components[index] = (Component){.sampling = sampling,
                                             .first_in_mcu = decoder->mcu_blocks,
                                             .blocks_across = across,
                                             .blocks_down = down,
                                             .block_size = block_size,
                                             .code_pair = decoding->code_pairs[index],
                                             .strips = divide_up(across * down, STRIP_BLOCKS)};
    decoder->mcu_blocks += sampling.across * sampling.down;
}

/* As libjpeg does: a reduced 4:2:0 image gets its chroma from a larger transform, and chroma is
 * repeated, not interpolated, at an eighth and where it is too narrow. */
static void add_chroma(const JpegDecoding *decoding, Decoder *decoder) {
    JpegSampling luma = decoding->luma, chroma = decoding->chroma;
    bool narrow = chroma.across < luma.across, low = chroma.down < luma.down;
    bool doubled = narrow && low && decoding->reduction > 1;
    int32_t size = 8 / decoding->reduction * (doubled ? 2 : 1);
    add_component(decoding, chroma, size, decoder);
    add_component(decoding, chroma, size, decoder);
    decoder->chroma =
        image_planar(divide_up(decoding->width * chroma.across * size, 8 * luma.across),
                     divide_up(decoding->height * chroma.down * size, 8 * luma.down), 2, SAMPLE_U8);
    decoder->chroma_is_narrow = narrow && !doubled;
    decoder->chroma_is_short = low && !doubled;
    decoder->interpolates = decoding->reduction < 8 && (!narrow || decoder->chroma.width > 2);
}

static void plan_geometry(const JpegDecoding *decoding, Decoder *decoder) {
    add_component(decoding, decoding->luma, 8 / decoding->reduction, decoder);
    if (decoding->chroma.across > 0)
        add_chroma(decoding, decoder);
    decoder->mcus_across = divide_up(decoding->width, 8 * decoding->luma.across);
    decoder->mcu_count =
        decoder->mcus_across * divide_up(decoding->height, 8 * decoding->luma.down);
    decoder->interval_mcus =
        decoding->restart_interval > 0 ? decoding->restart_interval : decoder->mcu_count;
    decoder->interval_count = divide_up(decoder->mcu_count, decoder->interval_mcus);
}

/* Of the code for no DC difference, or for the end of a block; 0 if there is none. */
static uint32_t zero_code_length(const JpegCodeList *list) {
    const uint8_t *value = list->values;
    for (uint32_t length = 1; length <= 16; length++) {
        for (int32_t left = list->counts[length - 1]; left > 0; left--) {
            if (*value++ == 0)
                return length;
        }
    }
    return 0;
}

static void plan_codes(const Step *step, Decoder *decoder) {
    const JpegDecodingTables *tables = step->table;
    decoder->pair_count = step->jpeg_decoding.code_pair_count;
    decoder->cycle_top = 1u << 2 * (decoder->mcu_blocks - 1);
    for (int32_t index = decoder->component_count - 1; index >= 0; index--) {
        const Component *component = &decoder->components[index];
        const JpegCodePair *pair = &tables->code_pairs[component->code_pair];
        uint32_t flat_bits = zero_code_length(&pair->dc) + zero_code_length(&pair->ac);
        for (int32_t left = component->sampling.across * component->sampling.down; left; left--) {
            decoder->pair_cycle = decoder->pair_cycle << 2 | (uint32_t)component->code_pair;
            decoder->flat_bits += flat_bits;
        }
    }
}

/* A span holds a whole number of flat MCUs, so that a walk leaves a flat span as it entered. An odd
 * number of words spreads the threads over the banks of shared memory. */
static void plan_spans(Decoder *decoder) {
    uint32_t flat_words = decoder->flat_bits;
    for (int32_t halvings = 0; halvings < 5 && flat_words % 2 == 0; halvings++)
        flat_words /= 2;
    if (flat_words == 0 || flat_words > LONGEST_FLAT_WORDS) {
        decoder->flat_bits = 0;
        flat_words = 1;
    }
    uint32_t multiple =
        flat_words > USUAL_SPAN_WORDS ? 1 : (USUAL_SPAN_WORDS + flat_words / 2) / flat_words;
    decoder->span_words = (multiple > 2 ? multiple | 1 : multiple) * flat_words;
    size_t table_bytes = (size_t)decoder->pair_count * sizeof(StrideTables);
    uint32_t words = (uint32_t)(GROUP_SHARED_BYTES - table_bytes) / 4 - GROUP_MARGIN_WORDS;
    decoder->group_spans = least(words / decoder->span_words, GROUP_SLOTS) - LEAD_IN_SLOTS;
}

/* The fuller the blocks, the longer a walk takes to fall into step: above all with optimised
 * tables, which then differ little between luma and chroma. A pass with nothing to do costs a
 * launch. */
static int32_t repairing_passes(const Decoder *decoder, int32_t bytes) {
    enum { FEWEST = 2, MOST = 10, BLOCK_BYTES_PER_PASS = 5 };
    int32_t block_bytes = bytes / (decoder->mcu_count * decoder->mcu_blocks);
    return clamp32(block_bytes / BLOCK_BYTES_PER_PASS, FEWEST, MOST);
}

void *decoder_reserve(const Step *step, Decoder *decoder, size_t count, size_t bytes) {
    size_t offset = decoder->scratch_bytes;
    decoder->scratch_bytes += align_up(count * bytes, SCRATCH_ALIGNMENT);
    return step->scratch ? step->scratch + offset : NULL;
}

#define RESERVE(field, count)                                                                      \
    decoder->field = decoder_reserve(step, decoder, (size_t)(count), sizeof *decoder->field)

void decoder_plan_pixels(const Step *step, Decoder *decoder) {
    plan_geometry(&step->jpeg_decoding, decoder);
    RESERVE(status, 1);
    RESERVE(destinations, decoder->component_count);
    /* Rows are read in pairs of words. */
    RESERVE(chroma.data, image_bytes(&decoder->chroma) + sizeof(uint32_t));
}

static void plan_scratch(const Step *step, Decoder *decoder) {
    size_t spans = (size_t)decoder->group_count * decoder->group_spans;
    RESERVE(chunks, decoder->chunk_count);
    RESERVE(words, spans * decoder->span_words + GROUP_MARGIN_WORDS);
    RESERVE(interval_ends, decoder->interval_count);
    RESERVE(pair_tables, decoder->pair_count);
    RESERVE(spans, spans);
    RESERVE(groups, decoder->group_count);
    RESERVE(block_positions, decoder->mcu_count * decoder->mcu_blocks);
    RESERVE(dc_sums, decoder->mcu_count * decoder->mcu_blocks);
    RESERVE(stretch_sums, decoder->stretch_count);
}

void decoder_plan(const Step *step, Decoder *decoder) {
    memset(decoder, 0, offsetof(Decoder, tables));
    decoder_plan_pixels(step, decoder);
    plan_codes(step, decoder);
    plan_spans(decoder);
    const int32_t bytes = step->source.width;
    /* The end itself needs a chunk and a span to lie in. */
    decoder->chunk_count = (uint32_t)(bytes / CHUNK_BYTES + 1);
    decoder->group_count = (uint32_t)bytes / (4 * decoder->span_words * decoder->group_spans) + 1;
    decoder->stretch_count = (uint32_t)divide_up(decoder->mcu_count, STRETCH_MCUS);
    decoder->repairing_passes = repairing_passes(decoder, bytes);
    plan_scratch(step, decoder);
}

uint32_t decoder_group_words(const Step *step) {
    Decoder decoder;
    decoder_plan(step, &decoder);
    return (decoder.group_spans + LEAD_IN_SLOTS) * decoder.span_words + GROUP_MARGIN_WORDS;
}
