#include "plan/plan.h"

#include "ops/second.h"
#include "plan/drawing.h"
#include "plan/input_samples.h"
#include "plan/lowering.h"

#include <inttypes.h>

static int64_t most_reduction(const Pipeline *pipeline, int32_t width, int32_t height) {
    const Size least = least_source(pipeline, width, height);
    return least.width > 0 ? MIN(width / least.width, height / least.height) : 1;
}

static int32_t choose_reduction(const Pipeline *pipeline, const ImageHeader *header) {
    const int32_t width = header_upright_width(header), height = header_upright_height(header);
    int64_t most = codec_for(header->format)->max_reduction;
    if (pipeline->call_count > 0 || !pipeline->renditions) {
        most = MIN(most, most_reduction(pipeline, width, height));
    } else {
        for (guint index = 0; index < pipeline->renditions->len; index++)
            most = MIN(
                most, most_reduction(pipeline_rendition(pipeline, index)->pipeline, width, height));
    }
    int32_t reduction = 1;
    while (reduction <= most / 2)
        reduction *= 2;
    return reduction;
}

static View lower_video(Graph *graph, const Video *video, PlanInput *input) {
    const ImageHeader *header = &input->header;
    const VideoPlanes shapes = video_planes(video);
    input->decoding = DECODING_AS_VIDEO;
    input->luma = graph_add_image(graph, SPACE_WORKSPACE, shapes.luma);
    input->chroma = graph_add_image(graph, SPACE_WORKSPACE, shapes.chroma);
    const View planes = graph_add_image(
        graph, SPACE_WORKSPACE, image_planar(header->width, header->height, 3, header->type));
    graph_add_step(graph, &(Step){.primitive = PRIMITIVE_YUV, .yuv = video->yuv}, input->luma,
                   planes, NULL);
    graph_add_operand(graph, input->chroma);
    return planes;
}

static View lower_input(Graph *graph, const Input *given, const PlanOptions *options,
                        PlanInput *input) {
    const ImageHeader *header = &input->header;
    const int32_t reduction = input->reduction;
    const Codec *codec = codec_for(header->format);
    input->cpu_profile = input_cpu_profile(given);
    Image pixels = header_shape(header, reduction);
    pixels.data = given->pixels ? given->pixels : given->decoded;
    if (pixels.data) {
        input->decoding = DECODING_DONE;
        return input->decoded = graph_borrow(graph, pixels);
    }
    const bool as_steps = options->backend->runs_codecs && !options->decodes_on_cpu &&
                          given->file.size > 0 && !header_is_of_all_frames(header) &&
                          !given->needs_cpu_decoder && !input->cpu_profile;
    if (as_steps && given->video)
        return lower_video(graph, given->video, input);
    const DecodeRequest request = {given->file, header, reduction, options->cpu_is_idle};
    View planes;
    if (as_steps && codec->lower_decode && codec->lower_decode(graph, &request, &planes)) {
        input->decoding = DECODING_ON_DEVICE;
        return planes;
    }
    return input->decoded = graph_add_image(graph, SPACE_HOST, pixels);
}

/* At no greater size than the pipeline needs. Measures need the input's own. */
static PlanInput choose_decoding(const Input *given, const Pipeline *pipeline,
                                 const PlanOptions *options) {
    const bool may_reduce = pipeline && !options->measures;
    PlanInput input = {given->file, given->header,
                       .reduction = may_reduce ? choose_reduction(pipeline, &given->header) : 1};
    if (pipeline && FORMATS[given->header.format].is_vector) {
        const Size size = drawing_size(pipeline, &given->header, options->max_pixels);
        input.header.width = (int32_t)size.width;
        input.header.height = (int32_t)size.height;
    }
    return input;
}

bool check_total_pixels(const char *subject, uint64_t pixels, const PlanOptions *options,
                        GError **error) {
    return pixels <= options->max_total_pixels ||
           fail(error, ERROR_IMAGE_TOO_LARGE,
                "%s %" PRIu64 " pixels in all, more than the limit of %" PRIu64
                "; choose a page, or raise max-total-pixels",
                subject, pixels, options->max_total_pixels);
}

static bool check_frames(const ImageHeader *header, const PlanOptions *options, GError **error) {
    if ((uint64_t)header->frames > options->max_frames)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the file has %d frames, more than the limit of %" PRIu64
                    "; choose a page, or raise max-frames",
                    header->frames, options->max_frames);
    if (header->largest_frame_pixels > options->max_pixels)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "a page has %" PRIu32 " pixels, more than the limit of %" PRIu64
                    "; choose another, or raise max-pixels",
                    header->largest_frame_pixels, options->max_pixels);
    return check_total_pixels("the file's frames have", header->total_pixels, options, error);
}

/* Adds an input to the plan, and starts a canvas from it, upright and in sRGB. */
static bool add_input(Plan *plan, const Input *given, const Pipeline *pipeline,
                      const PlanOptions *options, Canvas *canvas, GError **error) {
    PlanInput *input = &plan->inputs[plan->input_count++];
    *input = choose_decoding(given, input == plan->inputs ? pipeline : NULL, options);
    const ImageHeader *header = &input->header;
    if (!check_size_limits("the image is", "send a smaller one", header->width, header->height,
                           options->max_pixels, error) ||
        (header_is_of_all_frames(header) && !check_frames(header, options, error)))
        return false;
    const View decoded = lower_input(plan->graph, given, options, input);
    *canvas = (Canvas){.graph = plan->graph,
                       .on_device = plan_input_has_steps(input) || options->backend->memory,
                       .device = options->backend->index,
                       .max_pixels = options->max_pixels,
                       .answers = options->answers,
                       .texts = options->texts,
                       .is_one_of_many = header_frames_decide_alike(header),
                       .width = header->width,
                       .height = header->height,
                       .reduction = input->reduction};
    canvas_start(canvas, decoded);
    canvas->white = header_white(header);
    if (pipeline && input_shares_channel(given, pipeline) && header->picked_band == 0)
        canvas_pick_channel(canvas, pipeline->output[OUTPUT_CHANNEL].integer);
    if (header->width != given->header.width || header->height != given->header.height)
        canvas_stand_for(canvas, given->header.width, given->header.height);
    canvas_orient(canvas, header->orientation);
    const Profile *profile = given->metadata.profile;
    if (profile && profile->kind == PROFILE_MATRIX) {
        canvas_to_integers(canvas);
        canvas_to_srgb(canvas, profile->exponent, profile->matrix);
    }
    return true;
}

static bool lower_pipeline(const Lowering *lowering, Canvas *canvas, GError **error) {
    const Pipeline *pipeline = lowering->pipeline;
    set_background(canvas, pipeline->output);
    if (!check_input_samples(pipeline, lowering->input->header.format, canvas, error))
        return false;
    if (canvas->asks)
        return true;
    if (pipeline->renditions)
        return lower_renditions(lowering, canvas, error);
    canvas->keeps_floats = output_has_floats(pipeline->output);
    const Branch only = {pipeline->calls, pipeline->call_count, pipeline->output, 0};
    return lower_branch(lowering, &only, canvas, error);
}

static void clear_results(Plan *plan) {
    for (int32_t index = 0; index < plan->result_count; index++)
        g_clear_pointer(&plan->results[index].exif, g_bytes_unref);
}

static void finish_plan(Plan *plan, const Canvas *canvas, const Backend *backend) {
    plan->asks = canvas->asks;
    plan->merge = canvas->merge;
    if (plan->asks) {
        clear_results(plan);
        plan->results[0] = (PlanResult){.output = canvas->view};
        plan->result_count = 1;
    }
    for (int32_t index = 0; index < plan->result_count; index++)
        graph_keep(plan->graph, plan->results[index].output);
    for (int32_t index = 0; index < plan->input_count; index++) {
        if (plan->inputs[index].decoding == DECODING_ON_CPU && plan_may_repeat(plan))
            graph_keep(plan->graph, plan->inputs[index].decoded);
    }
    graph_lay_out(plan->graph, backend);
}

/* Returns the list, which the caller frees; NULL after a refusal. */
static SecondCanvas *add_seconds(const Lowering *lowering, int32_t count, GError **error) {
    g_autofree SecondCanvas *seconds = g_new(SecondCanvas, (size_t)count + 1);
    seconds[count].name = NULL;
    for (int32_t index = 0; index < count; index++) {
        const Input *given = &lowering->input[1 + index];
        seconds[index].name = given->name;
        if (!add_input(lowering->plan, given, lowering->pipeline, lowering->options,
                       &seconds[index].canvas, error)) {
            second_blame(given->name, error);
            return NULL;
        }
        canvas_settle(&seconds[index].canvas);
    }
    return g_steal_pointer(&seconds);
}

static bool lower_results(const Lowering *lowering, Canvas *canvas, GError **error) {
    const Pipeline *pipeline = lowering->pipeline;
    const PlanOptions *options = lowering->options;
    PlanResult *result = lowering->plan->results;
    if (options->encoding) {
        *result = (PlanResult){
            .width = canvas->width, .height = canvas->height, .encoding = *options->encoding};
        lower_encoding(canvas, options, 0, result);
    }
    if (!pipeline)
        return true;
    g_autofree SecondCanvas *seconds = NULL;
    if (pipeline->second_count > 0 &&
        !(canvas->seconds = seconds = add_seconds(lowering, pipeline->second_count, error)))
        return false;
    return lower_pipeline(lowering, canvas, error);
}

static bool lower_and_measure(const Lowering *lowering, int32_t input_count, Canvas *canvas,
                              GError **error) {
    canvas_settle(canvas);
    Canvas measured = *canvas;
    if (!lower_results(lowering, canvas, error) ||
        (lowering->input->palette && !add_input(lowering->plan, &lowering->input[input_count - 1],
                                                NULL, lowering->options, &measured, error)))
        return false;
    if (!canvas->asks)
        measuring_lower(&lowering->plan->measuring, lowering->options->measures, &measured);
    return true;
}

Plan *plan_new(const Pipeline *pipeline, const Input *inputs, int32_t input_count,
               const PlanOptions *options, GError **error) {
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->graph = graph_new();
    plan->result_count = pipeline ? pipeline_result_count(pipeline) : options->encoding != NULL;
    plan->results = g_new0(PlanResult, (size_t)MAX(plan->result_count, 1));
    const Lowering lowering = {plan, pipeline, inputs, options};
    Canvas canvas;
    if (!add_input(plan, inputs, pipeline, options, &canvas, error) ||
        !(options->measures ? lower_and_measure(&lowering, input_count, &canvas, error)
                            : lower_results(&lowering, &canvas, error)))
        return NULL;
    finish_plan(plan, &canvas, options->backend);
    return g_steal_pointer(&plan);
}

bool plan_may_repeat(const Plan *plan) {
    bool may_repeat = plan->asks;
    for (int32_t index = 0; index < plan->result_count; index++)
        may_repeat |= plan->results[index].encoded || plan->results[index].limit.bytes > 0;
    return may_repeat;
}

int32_t plan_count_streams(const Plan *plan) {
    int32_t count = 0;
    for (int32_t index = 0; index < plan->result_count; index++)
        count += plan->results[index].encoded;
    return count;
}

GBytes *plan_answer(const Plan *plan) {
    const Image answer = graph_image(plan->graph, plan->results[0].output);
    return g_bytes_new(answer.data, image_bytes(&answer));
}

bool plan_decode_on_cpu(const Plan *plan, const PlanInput *input, size_t helper_threads,
                        GError **error) {
    ImageHeader header = input->header;
    header.helper_threads = helper_threads;
    const Image target = graph_image(plan->graph, input->decoded);
    return codec_decode(input->file, &header, input->reduction, &target, error) &&
           (!input->cpu_profile || profile_convert(input->cpu_profile, &target, error));
}

void plan_free(Plan *plan) {
    if (!plan)
        return;
    graph_free(plan->graph);
    clear_results(plan);
    g_free(plan->results);
    g_free(plan);
}
