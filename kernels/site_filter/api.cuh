// What a site filter is written against. docs/site-filters.md describes it for operators.
#pragma once

// Each channel runs from 0 to 1. Arithmetic works on all four alike.
struct alignas(16) Pixel {
    float r, g, b, a;

    float luma() const {
        return 0.299f * r + 0.587f * g + 0.114f * b;
    }
};

#define PRISMD_OPERATOR(sign)                                                                      \
    inline Pixel operator sign(Pixel p, Pixel q) {                                                 \
        return {p.r sign q.r, p.g sign q.g, p.b sign q.b, p.a sign q.a};                           \
    }                                                                                              \
    inline Pixel operator sign(Pixel p, float q) {                                                 \
        return p sign Pixel{q, q, q, q};                                                           \
    }                                                                                              \
    inline Pixel operator sign(float p, Pixel q) {                                                 \
        return Pixel{p, p, p, p} sign q;                                                           \
    }                                                                                              \
    template <typename Operand>                                                                    \
    Pixel &operator sign##=(Pixel &p, Operand q) {                                                 \
        return p = p sign q;                                                                       \
    }
PRISMD_OPERATOR(+)
PRISMD_OPERATOR(-)
PRISMD_OPERATOR(*)
PRISMD_OPERATOR(/)
#undef PRISMD_OPERATOR

inline Pixel operator-(Pixel p) {
    return 0 - p;
}

inline Pixel min(Pixel p, Pixel q) {
    return {fminf(p.r, q.r), fminf(p.g, q.g), fminf(p.b, q.b), fminf(p.a, q.a)};
}

inline Pixel max(Pixel p, Pixel q) {
    return {fmaxf(p.r, q.r), fmaxf(p.g, q.g), fmaxf(p.b, q.b), fmaxf(p.a, q.a)};
}

inline Pixel abs(Pixel p) {
    return max(p, -p);
}

// The neighbourhood of one pixel.
class Window {
  public:
    const int x, y;          // of the pixel, from the top left
    const int width, height; // of the image
    const int radius;

    Window(int x, int y, int width, int height, int radius, const Pixel *centre, int stride)
        : x(x), y(y), width(width), height(height), radius(radius), centre(centre), stride(stride) {
    }

    // The pixel `right` and `down` of this one. An offset beyond the radius counts as the radius.
    Pixel operator()(int right = 0, int down = 0) const {
        return centre[within_radius(down) * stride + within_radius(right)];
    }

  private:
    const Pixel *const centre;
    const int stride;

    int within_radius(int offset) const {
        return max(-radius, min(offset, radius));
    }
};
