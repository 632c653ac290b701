#include "codec/metadata/iptc.h"

/* Far above the 32 KB that agencies allow, and a bound on the work. */
enum { MAX_DATASETS = 4096 };

/* Moves `unread` past `count` bytes, or to its end. */
static Encoded take(Encoded *unread, size_t count) {
    const Encoded taken = {unread->data, MIN(count, unread->size)};
    *unread = encoded_after(*unread, taken.size);
    return taken;
}

static size_t take_number(Encoded *unread, size_t count) {
    const Encoded digits = take(unread, count);
    uint32_t number = 0;
    for (size_t index = 0; index < digits.size; index++)
        number = number << 8 | digits.data[index];
    return number;
}

void iptc_read(Encoded datasets, Credits *credits) {
    enum { MARKER = 0x1c, HEAD_BYTES = 5, APPLICATION_RECORD = 2, LONG_FORM = 0x8000 };
    for (int32_t count = 0;
         count < MAX_DATASETS && datasets.size >= HEAD_BYTES && take_number(&datasets, 1) == MARKER;
         count++) {
        const size_t record = take_number(&datasets, 1), number = take_number(&datasets, 1);
        size_t size = take_number(&datasets, 2);
        if (size & LONG_FORM)
            size = take_number(&datasets, size - LONG_FORM);
        if (size > datasets.size)
            return;
        const Encoded text = take(&datasets, size);
        for (size_t kind = 0; kind < CREDIT_KINDS; kind++) {
            if (record == APPLICATION_RECORD && number > 0 && number == CREDITS[kind].iptc_dataset)
                credits_add(credits, kind, text);
        }
    }
}

void iptc_read_resources(Encoded resources, Credits *credits) {
    enum { SIGNATURE_BYTES = 4, LEAST_BYTES = 12, IPTC_RESOURCE = 0x0404 };
    while (resources.size >= LEAST_BYTES) {
        const bool is_adobes = encoded_has(take(&resources, SIGNATURE_BYTES), 0, "8BIM", 4);
        const size_t number = take_number(&resources, 2);
        /* The name with its length, and then the data, are padded to an even size. */
        take(&resources, take_number(&resources, 1) | 1);
        const size_t size = take_number(&resources, 4);
        const Encoded data = take(&resources, size + size % 2);
        if (is_adobes && number == IPTC_RESOURCE) {
            iptc_read(data, credits);
            return;
        }
    }
}
