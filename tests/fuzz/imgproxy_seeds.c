/* Writes a path for each option, and prints their words. */
#include "imgproxy/options.h"
#include "tests/fuzz/text.h"

int main(void) {
    print_words((const char *const[]){"/plain/", "%3A", "@png", ".webp", "local:/", ":fill-down",
                                      ":force", ":auto", ":sm", ":fp:0.5:1", ":re", ":soea", ":0.3",
                                      ":65535", ":2147483647", ":1e6", ":1e-6", ":-90", NULL});
    for (size_t index = 0; option_names(index); index++) {
        print_words(option_names(index));
        save_seed("-/%s:1/plain/local:///a", option_names(index)[0]);
    }
    save_seed("-/rs:fill:40:30:1:1:no:2:0.1/g:sm/c:0.5:9:fp:0:1/rot:90/fl:1:1/dpr:2/z:2:3/YQ.jpg");
    save_seed("-/t:9:fa0:1:1/bl:2/sh:1/pix:3/pd:1:2/bg:1:2:3/wm:0.5:re:3:0.1:0.2/exar:1/s:50:9/YQ");
    save_seed("-/pr:a:b/fq:jpg:50/skp:gif/fn:YQ:1/mrd:30/mw:50/wm:1:soea:-4:4/plain/s3:/a/b@png");
    return 0;
}
