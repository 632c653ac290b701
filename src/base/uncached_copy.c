#include "base/uncached_copy.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE_BYTES = 64, LEAST_BYTES = 4096 };

void copy_uncached(uint8_t *target, const uint8_t *source, size_t bytes) {
    size_t head = bytes < LEAST_BYTES ? bytes : -(uintptr_t)target % LINE_BYTES;
    size_t end = bytes - (bytes - head) % LINE_BYTES;
    memcpy(target, source, head);
    for (size_t at = head; at < end; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(target + at), _mm_loadu_si128((const __m128i *)(source + at)));
    memcpy(target + end, source + end, bytes - end);
    _mm_sfence(); /* streaming stores are not ordered by the lock that hands the bytes on */
}
#else
void copy_uncached(uint8_t *target, const uint8_t *source, size_t bytes) {
    memcpy(target, source, bytes);
}
#endif
