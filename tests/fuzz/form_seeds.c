/* Writes forms of two parts, each after its Content-Type, and prints their words. */
#include "tests/fuzz/text.h"

static const char *const HEADERS[] = {
    "Content-Disposition: form-data; name=\"image\"; filename=\"a \\\"b\\\".png\"",
    "content-disposition: form-data; name=pipeline",
    "Content-Disposition: form-data;\n\tname = \"file\"; filename*=UTF-8''a",
    "Content-Disposition: form-data; name=image",
    "Content-Transfer-Encoding: binary",
    NULL,
};

int main(void) {
    print_words(HEADERS);
    print_words((const char *const[]){"multipart/", "; boundary=", "\r\n--b\r\n", "\n--b--",
                                      "\r\n\r\n", "base64", "quoted-printable", "\xff\xd8\xff",
                                      "\x89PNG\r\n\x1a\n", "GIF89a", NULL});
    for (const char *const *header = HEADERS; *header; header++) {
        save_seed("multipart/form-data; boundary=b\n--b\r\n%s\r\n\r\n\xff\xd8\xff\r\n"
                  "--b\r\n%s\r\n\r\n{}\r\n--b--\r\n",
                  *header, HEADERS[1]);
        save_seed("Multipart/Mixed; x; boundary=\"b\"\npreamble\n--b \n%s\n\nphoto.jpg\n"
                  "--b\n%s\n\n--bb\n--b--",
                  *header, HEADERS[0]);
    }
    return 0;
}
