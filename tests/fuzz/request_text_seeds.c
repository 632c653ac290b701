/* Writes URLs, hosts and the starts of files, and prints their words. */
#include "tests/fuzz/text.h"

int main(void) {
    print_words((const char *const[]){"://", "%3A", "%2F", "%40", "%25", "%3F", "localhost",
                                      "[::1]", "<!--", "-->", "<!DOCTYPE", "<svg ", "ftyp", NULL});
    save_seed("/v1/process?src=https://user:pass@host:8080/a@2x.jpg?key=1&op=blur:2");
    save_seed("source=local:///a&expires=2000&signature=YQ");
    save_seed("images.example, [::1]:80 *");
    save_seed("<?xml version=\"1.0\"?><!-- a --><!DOCTYPE svg [<!ENTITY a \"b\">]><svg/>");
    save_seed("video/mp4; codecs=x");
    return 0;
}
