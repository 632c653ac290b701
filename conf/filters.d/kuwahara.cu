// @summary Smooths like an oil painting, and keeps edges sharp
// @integer radius 1 to 16, default 4: The reach of a brush stroke, in pixels
// @radius radius
// @alpha premultiplied
//
// Four squares have this pixel at one of their corners. It takes the mean of the calmest.

struct Square {
    Pixel mean;
    float variance;
};

// Sums differences from the centre, which loses less to rounding than summing the levels would.
Square measure(Window window, int right, int down) {
    Pixel centre = window(0, 0), sum = {}, squares = {};
    for (int y = 0; y <= window.radius; y++) {
        for (int x = 0; x <= window.radius; x++) {
            Pixel difference = window(x * right, y * down) - centre;
            sum += difference;
            squares += difference * difference;
        }
    }
    float share = 1.0f / ((window.radius + 1) * (window.radius + 1));
    Pixel offset = sum * share, variance = squares * share - offset * offset;
    return {centre + offset, variance.r + variance.g + variance.b + variance.a};
}

Pixel filter(Window window, Arguments) {
    Square calmest = {{}, INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        Square square = measure(window, corner % 2 ? 1 : -1, corner / 2 ? 1 : -1);
        if (square.variance < calmest.variance)
            calmest = square;
    }
    return calmest.mean;
}
