#include "config.h"

#include "base/log.h"
#include "check.h"
#include "serve.h"
#include "startup.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static bool run(Command command, Settings *settings, GError **error) {
    if (command == COMMAND_HELP) {
        g_autofree char *help = settings_help();
        printf("%s", help);
        return true;
    }
    if (command == COMMAND_VERSION) {
        printf("prismd %s\n", PACKAGE_VERSION);
        return true;
    }
    log_set_level((LogLevel)(LOG_LEVEL_ERROR + settings->log_level));
    startup_fit_to_machine(settings);
    return command == COMMAND_CHECK ? check_installation(settings, error) : serve(settings, error);
}

int main(int count G_GNUC_UNUSED, char **arguments) {
    g_set_prgname("prismd");
    json_object_seed(0); /* jansson's seeding is best done before there are threads */

    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) error = NULL;
    Command command = COMMAND_SERVE;
    g_autoptr(Settings) settings =
        settings_load(arguments, environment, SYSCONFDIR "/prismd.conf", &command, &error);
    if (settings && run(command, settings, &error))
        return EXIT_SUCCESS;
    log_line(LOG_LEVEL_ERROR, "%s", error->message);
    bool bad_preset = g_error_matches(error, PRISMD_ERROR, ERROR_BAD_PIPELINE);
    return settings && !bad_preset ? EXIT_FAILURE : EXIT_USAGE;
}
