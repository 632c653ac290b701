// @summary Darkens the image towards its corners
// @radius 0
// @number amount 0 to 1, default 0.6: How much of their light the corners lose
// @number start 0 to 0.99, default 0.3: Where darkening begins; the centre is 0, a corner 1

Pixel filter(Window window, Arguments arguments) {
    float x = (2 * window.x + 1.0f) / window.width - 1;
    float y = (2 * window.y + 1.0f) / window.height - 1;
    float distance = sqrtf((x * x + y * y) / 2);
    float depth = max(0.0f, (distance - arguments.start) / (1 - arguments.start));
    float shade = depth * depth * (3 - 2 * depth);
    return window(0, 0) * (1 - arguments.amount * shade);
}
