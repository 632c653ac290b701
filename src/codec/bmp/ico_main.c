/* prismd-ico, which the daemon runs in its sandbox. */
#include "codec/bmp/bmp.h"
#include "codec/bmp/pixbuf.h"
#include "codec/isolated/server.h"

int main(void) {
    pixbuf_load_plugin();
    return isolated_main(&ico_library);
}
