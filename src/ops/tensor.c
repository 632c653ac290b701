#include "ops/tensor.h"

/* Makes the canvas and the step ready for the kernel. Returns the real weight that a 1 in the table
 * stands for. */
static double add_kernel(Canvas *canvas, const Correlation *correlation, PreparedStep *filter) {
    g_auto(Window) window = correlation_window(correlation);
    const Kernel *kernel = window.kernel;
    const bool averages_alpha = correlation_averages_alpha(correlation, canvas);
    const int32_t top = averages_alpha ? canvas_premultiply(canvas) : canvas_straighten(canvas);

    int exponent;
    (void)frexp(kernel_largest_magnitude(kernel), &exponent);
    const int shift = TENSOR_WEIGHT_BITS - exponent;
    const size_t count = (size_t)kernel->width * (size_t)kernel->height;
    int32_t *weights = g_new(int32_t, count);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] = (int32_t)lround(ldexp(kernel->weights[i], shift));
        total += weights[i];
    }
    filter->table = g_bytes_new_take(weights, count * sizeof *weights);
    filter->step.tensor = (Tensor){.filtered_planes = canvas->channels -
                                                      (canvas_has_alpha(canvas) && !averages_alpha),
                                   .width = kernel->width,
                                   .height = kernel->height,
                                   .anchor_x = window.anchor_x,
                                   .anchor_y = window.anchor_y,
                                   .border = window.border,
                                   .premultiplied = averages_alpha,
                                   .coverage_scale = averages_alpha ? 1 / (total * top) : 0};
    return ldexp(1, -shift);
}

static void normalise(const Image *source, const TensorForm *form, double weight, Tensor *tensor) {
    const double level = 1.0 / image_max_sample(source);
    const double bias = form->correlation ? form->correlation->bias / UINT8_MAX : 0;
    for (int32_t channel = 0; channel < source->channels; channel++) {
        const bool is_alpha = image_has_alpha(source) && channel == source->channels - 1;
        const double alpha_scale = tensor->premultiplied ? 1 : level;
        const double deviation = form->deviation[channel];
        tensor->scale[channel] = (is_alpha ? alpha_scale : weight * level) / deviation;
        tensor->offset[channel] = ((is_alpha ? 0 : bias) - form->mean[channel]) / deviation;
    }
}

View canvas_host_tensor(Canvas *canvas, const TensorForm *form) {
    g_auto(PreparedStep) filter = {.step.primitive = PRIMITIVE_TENSOR};
    const bool floats = type_is_float(form->dtype);
    double weight = 1;
    if (form->correlation)
        weight = add_kernel(canvas, form->correlation, &filter);
    else
        canvas_finish(canvas, canvas->channels, floats ? canvas->type : form->dtype);
    const View planes = canvas_planes(canvas);
    if (floats)
        normalise(&planes.image, form, weight, &filter.step.tensor);

    Graph *graph = canvas->graph;
    const Image shape = tensor_shape(&planes.image, form->dtype, form->interleaved);
    const View tensor =
        graph_add_image(graph, canvas->on_device ? SPACE_WORKSPACE : SPACE_HOST, shape);
    graph_add_step(graph, &filter.step, planes, tensor, filter.table);
    return canvas_download(canvas, tensor);
}
