#include "config.h"

#include "base/log.h"
#include "base/systemd.h"
#include "daemon/check.h"
#include "daemon/serve.h"
#include "daemon/startup.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static bool run(Command command, Settings *settings, const SettingsSources *sources,
                GError **error) {
    if (command == COMMAND_HELP) {
        g_autofree char *help = settings_help();
        printf("%s", help);
        return true;
    }
    if (command == COMMAND_VERSION) {
        printf("prismd %s\n", PACKAGE_VERSION);
        return true;
    }
    startup_set_log_level(settings);
    startup_fit_to_machine(settings);
    return command == COMMAND_CHECK ? check_installation(settings, error)
                                    : serve(settings, sources, error);
}

/* systemd does not restart after EXIT_USAGE. The only pipelines read so far are presets. */
static bool is_mistake_in_settings(const GError *error) {
    return g_error_matches(error, PRISMD_ERROR, ERROR_BAD_SETTING) ||
           g_error_matches(error, PRISMD_ERROR, ERROR_BAD_PIPELINE) ||
           g_error_matches(error, PRISMD_ERROR, ERROR_NOT_IMPLEMENTED);
}

int main(int count G_GNUC_UNUSED, char **arguments) {
    g_set_prgname("prismd");
    log_start();
    json_object_seed(0); /* jansson's seeding is best done before there are threads */

    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) error = NULL;
    Command command = COMMAND_SERVE;
    const SettingsSources sources = {arguments, environment, SETTINGS_DEFAULT_FILE};
    g_autoptr(Settings) settings = settings_load(&sources, &command, &error);
    if (settings && run(command, settings, &sources, &error))
        return EXIT_SUCCESS;
    log_line(LOG_LEVEL_ERROR, "%s", error->message);
    systemd_report("%s", error->message);
    /* CUDA's own exit handler would wait for a hung GPU. */
    if (command == COMMAND_SERVE && g_error_matches(error, PRISMD_ERROR, ERROR_DEVICE)) {
        log_flush();
        _Exit(EXIT_FAILURE);
    }
    return !settings || is_mistake_in_settings(error) ? EXIT_USAGE : EXIT_FAILURE;
}
