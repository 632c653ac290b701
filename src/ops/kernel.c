#include "ops/kernel.h"

#include "image/convolution.h"

#include <string.h>

/* Keeps every sum of weights finite. */
static const double LARGEST_NUMBER = 1e30;

Kernel *kernel_new(int32_t width, int32_t height) {
    size_t count = (size_t)width * (size_t)height;
    Kernel *kernel = g_atomic_rc_box_alloc0(sizeof(Kernel) + count * sizeof(double));
    kernel->width = width;
    kernel->height = height;
    return kernel;
}

Kernel *kernel_ref(Kernel *kernel) {
    return g_atomic_rc_box_acquire(kernel);
}

void kernel_unref(Kernel *kernel) {
    g_atomic_rc_box_release(kernel);
}

static Kernel *new_within_limits(size_t width, size_t height, const char *takes, GError **error) {
    if (width >= 1 && width <= KERNEL_MAX_SIDE && height >= 1 && height <= KERNEL_MAX_SIDE)
        return kernel_new((int32_t)width, (int32_t)height);
    if (takes)
        fail(error, ERROR_BAD_PIPELINE, "is %zux%zu; give %s", width, height, takes);
    else
        fail(error, ERROR_BAD_PIPELINE, "is %zux%zu, but each side must be from 1 to %d", width,
             height, KERNEL_MAX_SIDE);
    return NULL;
}

static bool check_row_length(const Kernel *kernel, int32_t row, size_t length, const char *advice,
                             GError **error) {
    return length == (size_t)kernel->width ||
           fail(error, ERROR_BAD_PIPELINE,
                "must have rows of equal length, but row 1 has %d weight%s and row %d has %zu%s",
                kernel->width, kernel->width == 1 ? "" : "s", row + 1, length, advice);
}

static bool set_weight(Kernel *kernel, int32_t row, int32_t column, double weight,
                       const char *takes, GError **error) {
    kernel->weights[row * kernel->width + column] = weight;
    return fabs(weight) <= LARGEST_NUMBER ||
           fail(error, ERROR_BAD_PIPELINE, "has a bad number in row %d, column %d; give %s",
                row + 1, column + 1, takes ? takes : "one from -1e+30 to 1e+30");
}

/* How many pieces `separator` cuts the text into, up to `stop` or its end. */
static size_t count_pieces(const char *text, char separator, char stop) {
    size_t count = 1;
    for (; *text && *text != stop; text++)
        count += *text == separator;
    return count;
}

/* Moves past one weight and its separator. Gives NaN for anything but a number. */
static double take_weight(const char **cursor) {
    char *end;
    double weight = g_ascii_strtod(*cursor, &end);
    if (end == *cursor)
        return NAN;
    while (g_ascii_isspace(*end))
        end++;
    *cursor = *end ? end + 1 : end;
    return *end == ',' || *end == '/' || *end == '\0' ? weight : NAN;
}

Kernel *kernel_from_text(const char *text, const char *takes, GError **error) {
    static const char FRACTIONS[] =
        "; '/' parts rows, so for fractions use divisor, as in 1,1,1:divisor=3";
    const char *advice = takes ? "; '/' parts rows, so write fractions as decimals" : FRACTIONS;
    if (strpbrk(text, "[](){};")) {
        fail(error, ERROR_BAD_PIPELINE,
             "takes ',' between columns and '/' between rows, with no brackets%s%s",
             takes ? "; give " : ", as in ", takes ? takes : "1,2/3,4");
        return NULL;
    }
    g_autoptr(Kernel) kernel = new_within_limits(count_pieces(text, ',', '/'),
                                                 count_pieces(text, '/', '\0'), takes, error);
    for (int32_t row = 0; kernel && row < kernel->height; row++) {
        if (!check_row_length(kernel, row, count_pieces(text, ',', '/'), advice, error))
            return NULL;
        for (int32_t column = 0; column < kernel->width; column++) {
            if (!set_weight(kernel, row, column, take_weight(&text), takes, error))
                return NULL;
        }
    }
    return g_steal_pointer(&kernel);
}

Kernel *kernel_from_json(const json_t *array, const char *takes, GError **error) {
    const json_t *first = json_array_get(array, 0);
    bool flat = !json_is_array(first);
    g_autoptr(Kernel) kernel = new_within_limits(json_array_size(flat ? array : first),
                                                 flat ? 1 : json_array_size(array), takes, error);
    for (int32_t row = 0; kernel && row < kernel->height; row++) {
        const json_t *weights = flat ? array : json_array_get(array, (size_t)row);
        if (!check_row_length(kernel, row, json_array_size(weights), "", error))
            return NULL;
        for (int32_t column = 0; column < kernel->width; column++) {
            const json_t *cell = json_array_get(weights, (size_t)column);
            double weight = json_is_number(cell) ? json_number_value(cell) : NAN;
            if (!set_weight(kernel, row, column, weight, takes, error))
                return NULL;
        }
    }
    return g_steal_pointer(&kernel);
}

void kernel_divide(Kernel *kernel, double divisor) {
    for (int32_t i = 0; i < kernel->width * kernel->height; i++)
        kernel->weights[i] /= divisor;
}

double kernel_sum(const Kernel *kernel) {
    double sum = 0;
    for (int32_t i = 0; i < kernel->width * kernel->height; i++)
        sum += kernel->weights[i];
    return sum;
}

double kernel_absolute_sum(const Kernel *kernel) {
    double sum = 0;
    for (int32_t i = 0; i < kernel->width * kernel->height; i++)
        sum += fabs(kernel->weights[i]);
    return sum;
}

double kernel_largest_magnitude(const Kernel *kernel) {
    double largest = 0;
    for (int32_t i = 0; i < kernel->width * kernel->height; i++)
        largest = MAX(largest, fabs(kernel->weights[i]));
    return largest;
}
