/* Has prismd-text draw, in sandboxed processes. Nothing that comes back is trusted. Any thread may
 * call these. */
#pragma once

#include "text/protocol.h"

/* Whether this build has the program. */
bool text_client_is_built(void);
/* Starts it, if so. The first drawing would do that too. */
bool text_client_start(GError **error);
/* Waits until the program is done or the thread is interrupted. Gives the image the shape of a
 * TextReply, and if that fits `room`, pixels that the caller frees with g_aligned_free. */
bool text_client_draw(const TextSpec *spec, size_t room, DrawnText *drawn, GError **error);
