#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Zygotes beyond the first end after this long without use. */
static const int64_t LONGEST_IDLE = 30 * G_TIME_SPAN_SECOND;

struct Zygote {
    pid_t pid;
    int control;
    int channel; /* to its child; -1 until that is offered */
    Offer offer;
    int64_t idle_since;
};

struct Sandbox {
    char *path;
    int program; /* kept open, so that an upgrade does not change it under a running daemon */
    char **environment;
    bool has_landlock;
    GMutex lock;
    GQueue idle; /* of Zygote, the last used first */
};

/* Finding the program */

/* A folder above the daemon may be open to all, as /tmp is, so the owner must be the daemon's. */
static int open_if_trusted(const char *path) {
    const int program = open(path, O_PATH | O_CLOEXEC);
    struct stat own, found;
    if (program < 0 || (stat("/proc/self/exe", &own) == 0 && fstat(program, &found) == 0 &&
                        (found.st_uid == own.st_uid || found.st_uid == 0)))
        return program;
    close(program);
    return -1;
}

static bool find_program(Sandbox *sandbox, const char *name, GError **error) {
    g_autofree char *folder = g_file_read_link("/proc/self/exe", error);
    if (!folder)
        return false;
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_strconcat(folder, "/libexec/prismd/", name, NULL);
        if ((sandbox->program = open_if_trusted(path)) >= 0) {
            sandbox->path = g_steal_pointer(&path);
            return true;
        }
    }
    return fail(error, ERROR_NOT_IMPLEMENTED,
                "there is no libexec/prismd/%s in or above the folder of prismd; install prismd "
                "whole, with make install or as a package",
                name);
}

/* Only what finding the libraries and the fonts needs. The zygote erases even that. */
static char **loader_environment(void) {
    static const char *const NAMES[] = {"LD_LIBRARY_PATH", "LIBHEIF_PLUGIN_PATH", "FONTCONFIG_FILE",
                                        "FONTCONFIG_PATH", "XDG_DATA_HOME",       "HOME"};
    /* Each child faults in all of its memory, which huge pages make several times cheaper. */
    char **environment = g_environ_setenv(NULL, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", true);
    /* Otherwise each child would look up the same symbols. */
    environment = g_environ_setenv(environment, "LD_BIND_NOW", "1", true);
    for (size_t index = 0; index < G_N_ELEMENTS(NAMES); index++) {
        if (g_getenv(NAMES[index]))
            environment = g_environ_setenv(environment, NAMES[index], g_getenv(NAMES[index]), true);
    }
    return environment;
}

/* Zygotes */

/* Ctrl-C and systemd signal every process, but children must go on while the daemon drains. */
static void set_signals(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    posix_spawnattr_setsigmask(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
}

/* posix_spawn copies no memory, unlike fork, so it is safe beside CUDA. Returns an errno. */
static int spawn(const Sandbox *sandbox, int control, pid_t *pid) {
    /* Out of the way first, since either descriptor may have the number that the other gets. */
    const int spare = MAX(MAX(control, sandbox->program), PROGRAM_DESCRIPTOR) + 1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, sandbox->program, spare);
    posix_spawn_file_actions_adddup2(&actions, control, CONTROL_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, spare, PROGRAM_DESCRIPTOR);
    posix_spawn_file_actions_addclosefrom_np(&actions, PROGRAM_DESCRIPTOR + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    set_signals(&attributes);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", PROGRAM_DESCRIPTOR);
    const int status = posix_spawn(pid, path, &actions, &attributes,
                                   (char *[]){sandbox->path, NULL}, sandbox->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

/* On failure it also sets errno. */
static Zygote *zygote_new(const Sandbox *sandbox, GError **error) {
    int ends[2];
    pid_t pid = 0;
    int status = control_open_pair(ends) ? 0 : errno;
    if (status == 0) {
        status = spawn(sandbox, ends[1], &pid);
        close(ends[1]);
        if (status != 0)
            close(ends[0]);
    }
    if (status != 0) {
        fail(error, ERROR_OVERLOADED, "cannot start a codec's process (%s); try again shortly",
             g_strerror(status));
        errno = status;
        return NULL;
    }
    return g_memdup2(&(Zygote){.pid = pid, .control = ends[0], .channel = -1}, sizeof(Zygote));
}

/* At the end of its control socket a zygote kills its child, waits for it, and exits. */
static void zygote_free(void *data) {
    Zygote *zygote = data;
    close(zygote->control);
    if (zygote->channel >= 0)
        close(zygote->channel);
    waitpid(zygote->pid, NULL, 0);
    g_free(zygote);
}

static bool zygote_await_offer(Zygote *zygote, GError **error) {
    return zygote->channel >= 0 ||
           control_receive_offer(zygote->control, &zygote->offer, &zygote->channel, error);
}

static Zygote *take_idle(Sandbox *sandbox) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sandbox->lock);
    return g_queue_pop_head(&sandbox->idle);
}

static void put_back(Sandbox *sandbox, Zygote *zygote) {
    const int64_t now = zygote->idle_since = g_get_monotonic_time();
    g_mutex_lock(&sandbox->lock);
    g_queue_push_head(&sandbox->idle, zygote);
    Zygote *oldest = g_queue_peek_tail(&sandbox->idle);
    const bool retires = now - oldest->idle_since > LONGEST_IDLE;
    if (retires)
        g_queue_pop_tail(&sandbox->idle);
    g_mutex_unlock(&sandbox->lock);
    if (retires)
        zygote_free(oldest);
}

/* Processes */

bool process_start(Process *process, Sandbox *sandbox, SandboxLimits limits, GError **error) {
    /* An idle zygote or its child may have been killed, which is no fault of this request. */
    for (bool is_new = false; !is_new;) {
        Zygote *zygote = take_idle(sandbox);
        is_new = !zygote;
        if (is_new && !(zygote = zygote_new(sandbox, error)))
            return false;
        g_autoptr(GError) interruption = NULL;
        if (zygote_await_offer(zygote, &interruption) &&
            channel_send(zygote->channel, one_row(&limits, sizeof limits), &interruption)) {
            *process = (Process){sandbox, zygote, zygote->channel};
            return true;
        }
        if (interruption) {
            put_back(sandbox, zygote);
            g_propagate_error(error, g_steal_pointer(&interruption));
            return false;
        }
        zygote_free(zygote);
    }
    return fail(error, ERROR_OVERLOADED, "cannot start a codec's process; try again shortly");
}

static void end(Zygote *zygote) {
    close(zygote->channel);
    zygote->channel = -1;
    send(zygote->control, "", 1, MSG_NOSIGNAL);
}

void process_release(Process *process) {
    end(process->zygote);
    put_back(process->sandbox, process->zygote);
}

int process_reap(Process *process) {
    Zygote *zygote = process->zygote;
    end(zygote);
    /* Not through the offer's own wait, which an interruption would cut short. */
    while (poll(&(struct pollfd){.fd = zygote->control, .events = POLLIN}, 1, -1) < 0)
        continue;
    const int status = zygote_await_offer(zygote, NULL) ? zygote->offer.last_status : SIGKILL;
    put_back(process->sandbox, zygote);
    return status;
}

/* The sandbox */

static bool start_first_zygote(Sandbox *sandbox, GError **error) {
    Zygote *zygote = zygote_new(sandbox, NULL);
    if (!zygote)
        return fail(error, ERROR_NOT_IMPLEMENTED, "cannot start %s: %s", sandbox->path,
                    g_strerror(errno));
    const bool runs = zygote_await_offer(zygote, NULL);
    sandbox->has_landlock = zygote->offer.has_landlock;
    put_back(sandbox, zygote);
    return runs || fail(error, ERROR_NOT_IMPLEMENTED,
                        "%s does not start; it needs its libraries, /proc, and a kernel that "
                        "allows seccomp filters",
                        sandbox->path);
}

Sandbox *sandbox_new(const char *program, GError **error) {
    Sandbox *sandbox = g_new0(Sandbox, 1);
    sandbox->program = -1;
    sandbox->environment = loader_environment();
    g_mutex_init(&sandbox->lock);
    if (!find_program(sandbox, program, error) || !start_first_zygote(sandbox, error))
        g_clear_pointer(&sandbox, sandbox_free);
    return sandbox;
}

void sandbox_free(Sandbox *sandbox) {
    g_queue_clear_full(&sandbox->idle, zygote_free);
    g_mutex_clear(&sandbox->lock);
    if (sandbox->program >= 0)
        close(sandbox->program);
    g_strfreev(sandbox->environment);
    g_free(sandbox->path);
    g_free(sandbox);
}

bool sandbox_has_landlock(const Sandbox *sandbox) {
    return sandbox->has_landlock;
}
