/* Writes a request for each operation and parameter, and prints their words. */
#include "imaginary/url.h"
#include "tests/fuzz/text.h"

int main(void) {
    print_words(ACTION_NAMES);
    print_words((const char *const[]){"=true", "=false", "=smart", "=auto", "=65535", "=1000000",
                                      "=1,2,3", "=16:9", "=white",
                                      "&url=", "&file=", "&sign=", NULL});
    for (const char *const *name = ACTION_NAMES; *name; name++)
        save_seed("%s?width=30&height=20&factor=2&type=png&sigma=1&areawidth=9&areaheight=9&top=1&"
                  "text=a&image=local:///a&file=a",
                  *name);
    for (size_t index = 0; parameter_name(index); index++) {
        print_word(parameter_name(index));
        save_seed("crop?height=9&%s=1", parameter_name(index));
    }
    save_seed("pipeline?operations=[{\"operation\":\"autorotate\"},{\"operation\":\"extract\","
              "\"params\":{\"areawidth\":99,\"areaheight\":9.5},\"ignore_failure\":true},"
              "{\"operation\":\"fit\",\"params\":{\"width\":8,\"height\":\"9\",\"rotate\":90,"
              "\"norotation\":\"true\",\"flop\":true,\"type\":null}}]&key=");
    return 0;
}
