/* The image while a pipeline is lowered. Conversions and changes of colour wait until a step needs
 * the pixels, so that neighbouring ones share a map step and opposite conversions never run. Moves
 * wait likewise, and share a place step.
 *
 * Rows are padded, and the CPU works on them in whole blocks, so a tall image of a few columns
 * would cost up to a hundred times its pixels. There it is stored sideways, until a step needs it
 * upright.
 *
 * A canvas turns to floats when a filter needs them, and stays so until an operation does not take
 * them. White is then 1. Its changes of colour do not wait.
 */
#pragma once

#include "image/graph.h"
#include "ops/formula.h"
#include "text/masks.h"

/* Room for the longest pipeline, with the conversions around it. */
enum { PENDING_MAX_STAGES = 130, PENDING_MAX_FORMULAS = 38 };

/* The stored image is the whole picture, scaled to the stored size. */
enum { REDUCTION_TO_FIT = 0 };

/* The next map step, so far. If there are any stages, they leave straight colour. */
typedef struct {
    int32_t stage_count, formula_count;
    MapStage stages[PENDING_MAX_STAGES];
    Formula formulas[PENDING_MAX_FORMULAS]; /* one for each MAP_FORMULA, in order */
    bool looks_up;
    View tables;
} Pending;

/* Adds one frame's answer to that of the frames before it. */
typedef void AnswerMerger(const Image *total, const Image *answer);

typedef struct SecondCanvas SecondCanvas;

typedef struct {
    Graph *graph;
    bool on_device;              /* steps run in the back end's own memory */
    int32_t device;              /* that back end's index */
    uint64_t max_pixels;         /* of any image that a step makes */
    uint8_t background[4];       /* opaque; for margins that name no colour */
    const GSList *answers;       /* see ops/question.h */
    bool is_one_of_many;         /* frames, for which operations decide alike */
    const SecondCanvas *seconds; /* see ops/second.h */
    TextMasks *texts;
    bool keeps_floats; /* the result has floats, so no filter rounds */
    bool has_filtered; /* so `keeps_floats` has made a difference */
    bool asks;
    AnswerMerger *merge;
    bool hides_alpha;    /* it was flattened only because the result's format has none */
    bool has_new_shades; /* a filter has mixed pixels, so flat colours are flat no longer */

    /* What operations see. */
    int32_t width, height;
    int32_t channels;
    SampleType type;
    SampleType integer_type; /* to which floats are rounded */
    int32_t white;           /* in the input's own levels: 1 for floats, and 4095 for 12 bits */
    bool is_unbounded;       /* its floats have no black and white, so they must not be clipped */
    bool swaps_axes;         /* its width runs along the height of the file */

    /* What is stored, and the stages that it has yet to go through. */
    View view;
    bool loaded;   /* `view` is planes that steps can read, no longer the decoder's pixels */
    bool sideways; /* they are transposed, which `place` knows nothing of */
    bool premultiplied;
    /* By which the decoder divided the sides, or REDUCTION_TO_FIT. Unless it is 1, only resampling
     * may follow. */
    int32_t reduction;
    Place place; /* comes before `pending` */
    Pending pending;
    struct {
        SampleType type;
        int32_t stage_count;
    } before_linear;
} Canvas;

/* A step with its table. */
typedef struct {
    Step step;
    GBytes *table;
} PreparedStep;

void prepared_step_clear(PreparedStep *prepared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PreparedStep, prepared_step_clear)

/* Positions along one axis. */
typedef struct {
    int32_t start, size;
} Interval;

/* One axis is scaled to `size`, of which only the window is computed. */
typedef struct {
    int32_t size;
    Interval window;
} Scaling;

static inline bool colour_is_grey(const uint8_t colour[3]) {
    return colour[0] == colour[1] && colour[1] == colour[2];
}

/* `decoded` is interleaved in host memory, or planes in the workspace. The caller has set the first
 * group of fields, the full size and the reduction. */
void canvas_start(Canvas *canvas, View decoded);
/* Makes a canvas that has just been resampled stand for the larger picture that it was. */
void canvas_stand_for(Canvas *canvas, int32_t width, int32_t height);
/* Makes one plane of a canvas that has just been started a grey image. */
void canvas_pick_channel(Canvas *canvas, int32_t channel);
/* Runs what is pending, so that copies of the canvas do not each repeat it. */
void canvas_settle(Canvas *canvas);
bool canvas_has_alpha(const Canvas *canvas);

static inline bool canvas_had_floats(const Canvas *canvas) {
    return canvas->white == 1;
}

/* Each of these makes `view` ready for a filter and returns its white. Steps that average
 * need premultiplied colour, at 16 bits or in floats if there is alpha. Others need straight
 * colour, which is black wherever it is hidden. */
int32_t canvas_premultiply(Canvas *canvas);
int32_t canvas_straighten(Canvas *canvas);

/* Filters the colour planes with `colour`, and any alpha plane with `alpha`, which may be the same
 * filter. If `alpha` is NULL, that plane stays as it is. */
void canvas_filter(Canvas *canvas, const PreparedStep *colour, const PreparedStep *alpha);

/* Runs a step on any planes, and leaves the canvas as it is. `operand` may be NO_VIEW. */
View canvas_run_on(Canvas *canvas, const PreparedStep *prepared, View source, View operand,
                   Image shape);
/* Replaces the stored image with upright planes that have been made from it. */
void canvas_adopt(Canvas *canvas, View planes);

/* Replaces the stored image with the result, of this size, of one step on all its planes. */
void canvas_run_step(Canvas *canvas, const PreparedStep *prepared, int32_t width, int32_t height);

/* Likewise for a step that keeps the size, and takes Step.sideways. */
void canvas_run_filter(Canvas *canvas, const PreparedStep *prepared);

/* Lays another canvas of the same graph over this one. */
void canvas_blend(Canvas *canvas, Canvas *mark, Blend blend);

/* Runs a step that reads the stored image and writes this many bytes, and changes nothing. */
View canvas_measure(Canvas *canvas, const PreparedStep *prepared, size_t bytes);

/* Refuses an image past `max_pixels` or IMAGE_MAX_SIDE. `subject`, such as "the image is", starts
 * the message. */
bool check_size_limits(const char *subject, const char *mend, int64_t width, int64_t height,
                       uint64_t max_pixels, GError **error);
/* Likewise for an image that an operation would make. */
bool canvas_check_size(const Canvas *canvas, const char *subject, int64_t width, int64_t height,
                       GError **error);
/* As place_orient. */
void canvas_orient(Canvas *canvas, int32_t orientation);
void canvas_crop(Canvas *canvas, Interval x, Interval y);
/* The windows enclose the image, which gains the channels that `colour`, RGBA, needs. With NULL the
 * margins are transparent if the image has alpha, and otherwise `background`. */
void canvas_pad(Canvas *canvas, Interval x, Interval y, const uint8_t *colour);
void canvas_resample(Canvas *canvas, ResampleFilter filter, Scaling x, Scaling y);
/* Turns the image about its centre, clockwise, into a frame of this size. `colour` fills what it
 * leaves uncovered, as in canvas_pad. */
void canvas_turn(Canvas *canvas, double radians, int32_t width, int32_t height,
                 const uint8_t *colour);
/* Likewise through a Projection's matrix. */
void canvas_project(Canvas *canvas, const double matrix[3][3], int32_t width, int32_t height,
                    const uint8_t *colour);
/* Gives each square of this side, counted from the top left, the mean of the pixels in it. */
void canvas_pixelate(Canvas *canvas, int32_t side);

/* Adds a pending stage that acts on straight colour, for the caller to complete. */
MapStage *canvas_add_stage(Canvas *canvas, MapKind kind);

/* These change straight colour, round it to the canvas's depth, and leave alpha alone. */
void canvas_to_grey(Canvas *canvas);
void canvas_to_colour(Canvas *canvas);
void canvas_invert(Canvas *canvas);
/* On a grey canvas the formula must keep the three colours equal, or follow canvas_to_colour. */
void canvas_apply_formula(Canvas *canvas, const Formula *formula);
/* Samples of at least `level`, on the scale of 0 to 255, become the largest, and others 0. */
void canvas_threshold(Canvas *canvas, double level);
/* Sends each colour sample through a table that an earlier step wrote: one plane for each colour
 * channel, of one row with a sample for every level at the canvas's depth. */
void canvas_look_up(Canvas *canvas, View tables);
/* Between these two, which go round one canvas_resample, colour is in linear light. */
void canvas_to_linear(Canvas *canvas);
void canvas_from_linear(Canvas *canvas);
/* Brings colour to linear light by sRGB's curve, or by a power if `exponent` is not 0, and from
 * there through `matrix` to sRGB. */
void canvas_to_srgb(Canvas *canvas, double exponent, const double matrix[3][3]);
/* A grey image becomes RGB on a coloured background. */
void canvas_flatten(Canvas *canvas, const uint8_t background[3]);

void canvas_to_floats(Canvas *canvas);
/* Rounds and clips any floats. */
void canvas_to_integers(Canvas *canvas);
/* For a filter that has a form for integers too. Returns whether it is to work in floats. */
bool canvas_filters_in_floats(Canvas *canvas);
/* After one that loses nothing in integers, so that what follows does not round. */
static inline void canvas_end_exact_filter(Canvas *canvas) {
    canvas_filters_in_floats(canvas);
}
/* For the primitives of image/floats.h: premultiplied planes, of which canvas_adopt takes the
 * result. */
View canvas_averaged_planes(Canvas *canvas);
/* Likewise, the planes of straight colour without alpha. Their result, which may have more or fewer
 * planes, goes to canvas_adopt_colour, which keeps alpha. */
View canvas_colour_planes(Canvas *canvas);
void canvas_adopt_colour(Canvas *canvas, View colour);
/* Likewise for floats that whoever asked for floats would not want clipped. */
void canvas_adopt_signed(Canvas *canvas, View colour);
/* Planes that each start with the Statistics of one of these. */
View canvas_statistics(Canvas *canvas, View planes);

/* For the canvas's own files: what they do to floats in place of a map step. */
void canvas_convert_floats(Canvas *canvas, int32_t channels, SampleType type, bool premultiplied);
void canvas_floats_to_grey(Canvas *canvas);
void canvas_flatten_floats(Canvas *canvas, const uint8_t background[3]);
void canvas_clear_hidden_floats(Canvas *canvas);

/* Leaves straight colour in this form. Grey may widen to colour, and alpha may be added. */
void canvas_finish(Canvas *canvas, int32_t channels, SampleType type);
/* Likewise, in the form that operations see. */
void canvas_flush(Canvas *canvas);
/* The finished image, as planes in the workspace or as interleaved pixels in host memory. */
View canvas_planes(Canvas *canvas);
View canvas_host_pixels(Canvas *canvas);
/* A step's result in host memory, copied there if need be. */
View canvas_download(const Canvas *canvas, View view);
