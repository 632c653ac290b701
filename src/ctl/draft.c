#include "ctl/draft.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PREFIX ".prismctl-"
#define SUFFIX ".part"

bool is_draft_name(const char *name) {
    return g_str_has_prefix(name, PREFIX) && g_str_has_suffix(name, SUFFIX);
}

static bool fail_to_write(const Draft *draft, GError **error) {
    int cause = errno;
    g_autofree char *path = g_build_filename(draft->folder->output_path, draft->name, NULL);
    errno = cause;
    return fail_on_file(error, path);
}

static bool create(Draft *draft) {
    draft->descriptor = openat(draft->folder->output, draft->hidden_name,
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return draft->descriptor >= 0;
}

/* The hidden name follows from the real one, so a second try replaces what a killed one left. */
bool draft_open(Draft *draft, const Folder *folder, const char *name, GError **error) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, name, -1);
    *draft = (Draft){folder, g_strdup(name), g_strconcat(PREFIX, digest, SUFFIX, NULL), -1};
    return create(draft) ||
           (errno == EEXIST && unlinkat(folder->output, draft->hidden_name, 0) == 0 &&
            create(draft)) ||
           fail_to_write(draft, error);
}

bool draft_write(Draft *draft, const char *bytes, size_t size, GError **error) {
    return write_all(draft->descriptor, bytes, size) || fail_to_write(draft, error);
}

bool draft_publish(Draft *draft, GError **error) {
    int closed = close(draft->descriptor); /* NFS reports a full disk only here */
    draft->descriptor = -1;
    int folder = draft->folder->output;
    if (closed != 0 || renameat(folder, draft->hidden_name, folder, draft->name) != 0)
        return fail_to_write(draft, error);
    g_clear_pointer(&draft->hidden_name, g_free);
    return true;
}

void draft_clear(Draft *draft) {
    if (!draft->name)
        return;
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (draft->hidden_name)
        unlinkat(draft->folder->output, draft->hidden_name, 0);
    g_free(draft->hidden_name);
    g_free(draft->name);
    *draft = (Draft){0};
}
