#include "config.h"

#include "ctl/commands.h"
#include "ctl/errors.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const struct {
    const char *name, *operands, *summary;
    int least, most;
    CommandHandler *handle;
} COMMANDS[] = {
    {"process", "IN OUT", "an image, a tar shard, a folder or a list of them, or -", 2, 2,
     command_process},
    {"submit", "IN [OUT]", "queue a job for each image in a folder, or each line of a list", 1, 2,
     command_submit},
    {"info", "PATH...", "describe images or folders of them, a line of JSON each", 1, G_MAXINT,
     command_info},
    {"sign", "SOURCE", "print a signed URL, which needs no token", 1, 1, command_sign},
    {"ops", "[NAME]", "list the operations, or the arguments of one", 0, 1, command_ops},
    {"status", "", "print the server's status", 0, 0, command_status},
};

static void print_help(void) {
    printf("Usage: prismctl COMMAND [FLAG...]\n\nCommands:\n");
    for (size_t index = 0; index < G_N_ELEMENTS(COMMANDS); index++)
        printf("  %-7s %-13s %s\n", COMMANDS[index].name, COMMANDS[index].operands,
               COMMANDS[index].summary);
    printf("\nFlags:\n");
    command_line_print_help();
    printf("\nExample:\n  prismctl process photos small --op thumbnail:512 --format webp\n");
}

static bool dispatch(const CommandLine *flags, GError **error) {
    if (flags->help) {
        print_help();
        return true;
    }
    if (flags->version) {
        printf("prismctl %s\n", PACKAGE_VERSION);
        return true;
    }
    if (flags->word_count == 0)
        return fail(error, ERROR_BAD_SETTING, "name a command; --help lists them");
    for (size_t index = 0; index < G_N_ELEMENTS(COMMANDS); index++) {
        if (strcmp(flags->words[0], COMMANDS[index].name) != 0)
            continue;
        int count = flags->word_count - 1;
        if (count > COMMANDS[index].most)
            return fail(error, ERROR_BAD_SETTING,
                        "'%s' is one word too many; usage: prismctl %s %s",
                        flags->words[COMMANDS[index].most + 1], COMMANDS[index].name,
                        COMMANDS[index].operands);
        if (count < COMMANDS[index].least)
            return fail(error, ERROR_BAD_SETTING, "usage: prismctl %s %s", COMMANDS[index].name,
                        COMMANDS[index].operands);
        const bool signs = COMMANDS[index].handle == command_sign;
        if (flags->measure && COMMANDS[index].handle != command_info && !signs)
            return fail(error, ERROR_BAD_SETTING, "--measure is only for info and sign");
        if ((flags->config || flags->valid_seconds) && !signs)
            return fail(error, ERROR_BAD_SETTING, "--config and --valid-for are only for sign");
        g_auto(Client) client = {0};
        return client_init(&client, flags, error) &&
               COMMANDS[index].handle(&client, flags, flags->words + 1, error);
    }
    return fail(error, ERROR_BAD_SETTING, "unknown command '%s'; --help lists them",
                flags->words[0]);
}

int main(int count, char **arguments) {
    /* Both then show as failed writes, after which we can tidy up. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* so that a glob's ? takes a whole character */
    json_object_seed(0);
    curl_global_init(CURL_GLOBAL_DEFAULT);

    g_auto(CommandLine) flags = {0};
    g_autoptr(GError) error = NULL;
    if (command_line_read(&flags, count, arguments, &error) && dispatch(&flags, &error) &&
        ((fflush(stdout) == 0 && !ferror(stdout)) || fail_on_file(&error, "standard output")))
        return EXIT_SUCCESS;
    if (error)
        print_error(error->message);
    bool is_mistake = g_error_matches(error, PRISMD_ERROR, ERROR_BAD_SETTING) ||
                      g_error_matches(error, PRISMD_ERROR, ERROR_BAD_PIPELINE);
    return is_mistake ? EXIT_USAGE : EXIT_FAILURE;
}
