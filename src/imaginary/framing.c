#include "imaginary/framing.h"

#include <math.h>

/* What imaginary asks of bimg. A side of 0 is left open. */
typedef struct {
    Size target;
    bool crops, embeds, enlarges, forces, has_area;
    int64_t zoom;
} Order;

static int64_t rounded_side(double side) {
    return MAX(llround(side), 1);
}

static Size transposed(Size size) {
    return (Size){size.height, size.width};
}

static Size fitted(Size image, Size box) {
    if (image.width * box.height > box.width * image.height)
        return (Size){box.width,
                      rounded_side((double)(box.width * image.height) / (double)image.width)};
    return (Size){rounded_side((double)(box.height * image.width) / (double)image.height),
                  box.height};
}

/* The division comes first, and drops its remainder. */
static Size in_aspect(Size target, const int32_t aspect[2]) {
    if (aspect[0] && !target.height)
        target.height = target.width / aspect[0] * aspect[1];
    else if (aspect[0] && !target.width)
        target.width = target.height / aspect[1] * aspect[0];
    return target;
}

static Order order_of(const Action *action, Size image, bool was_on_its_side) {
    const Parameters *given = &action->parameters;
    const bool asks_to_crop = given->has_no_crop && !given->no_crop;
    Order order = {in_aspect((Size){given->width, given->height}, given->aspect),
                   .embeds = given->embeds, .forces = given->forces, .zoom = 1};
    switch (action->kind) {
    case ACTION_RESIZE:
        order.embeds = true;
        order.crops = asks_to_crop;
        break;
    case ACTION_FIT:
        /* For such an image imaginary swaps the sides twice, and so makes a frame on its side. */
        order.target = was_on_its_side ? transposed(fitted(image, transposed(order.target)))
                                       : fitted(image, order.target);
        order.embeds = true;
        break;
    case ACTION_ENLARGE:
        order.enlarges = true;
        order.crops = !given->no_crop;
        break;
    case ACTION_CROP:
    case ACTION_SMARTCROP:
        order.crops = true;
        break;
    case ACTION_EXTRACT:
        order.has_area = true;
        break;
    case ACTION_ZOOM:
        order.has_area = given->top || given->left;
        order.crops = order.has_area && asks_to_crop;
        order.zoom = given->factor + 1;
        break;
    default:
        break;
    }
    order.forces |= !order.crops && !order.embeds && !order.enlarges && !given->degrees &&
                    (order.target.width || order.target.height);
    return order;
}

/* Fills in the target's open sides, and returns by how much the image shrinks. */
static double settle_target(Order *order, Size image) {
    Size *target = &order->target;
    const double across = target->width ? (double)image.width / (double)target->width : 0;
    const double down = target->height ? (double)image.height / (double)target->height : 0;
    double factor = order->crops ? MIN(across, down) : MAX(across, down);
    factor = factor > 0 ? factor : 1;
    target->width = target->width ?: rounded_side((double)image.width / factor);
    target->height = target->height ?: rounded_side((double)image.height / factor);
    /* An image that is too small on one side alone is enlarged all the same. */
    if (order->enlarges || order->forces || image.width >= target->width ||
        image.height >= target->height)
        return factor;
    *target = image;
    return 1;
}

Framing framing_of(const Action *action, Size image, bool was_on_its_side) {
    const Parameters *given = &action->parameters;
    Order order = order_of(action, image, was_on_its_side);
    const double factor = settle_target(&order, image);
    const Size target = order.target,
               zoomed = {image.width * order.zoom, image.height * order.zoom};
    if (!order.forces && !order.has_area && size_equals(target, image))
        return (Framing){zoomed, zoomed, zoomed, FRAME_WHOLE};

    const Size scaled = order.forces ? target
                                     : (Size){rounded_side((double)zoomed.width / factor),
                                              rounded_side((double)zoomed.height / factor)};
    if (given->gravity == SIDE_SMART || (order.crops && !order.forces)) {
        const Size kept = {MIN(scaled.width, target.width), MIN(scaled.height, target.height)};
        return (Framing){zoomed, scaled, kept, FRAME_CROP};
    }
    if (order.embeds && !order.forces) {
        /* Margins that come only from rounding would be dark lines. */
        const bool stretches =
            (action->kind == ACTION_FIT && !was_on_its_side) ||
            (target.width <= scaled.width + 1 && target.height <= scaled.height + 1);
        return stretches ? (Framing){zoomed, target, target, FRAME_WHOLE}
                         : (Framing){zoomed, scaled, target, FRAME_EMBED};
    }
    if (!order.has_area)
        return (Framing){zoomed, scaled, scaled, FRAME_WHOLE};
    const Size area = {given->area_width ?: target.width, given->area_height ?: target.height};
    return (Framing){zoomed, scaled, area, FRAME_AREA};
}
