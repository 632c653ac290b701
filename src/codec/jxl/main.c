/* prismd-jxl, which the daemon runs in its sandbox. */
#include "codec/isolated/server.h"
#include "codec/jxl/jxl.h"

int main(void) {
    return isolated_main(&jxl_library);
}
