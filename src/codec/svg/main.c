/* prismd-svg, which the daemon runs in its sandbox. */
#include "codec/isolated/server.h"
#include "codec/svg/svg.h"
#include "sandbox/fonts.h"

int main(void) {
    fonts_map();
    svg_format_load_plugins();
    return isolated_main(&svg_library);
}
