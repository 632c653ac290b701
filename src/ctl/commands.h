#pragma once

#include "ctl/client.h"

/* `operands` ends with NULL. A command that has itself reported a failure sets no error. */
typedef bool CommandHandler(const Client *client, const CommandLine *flags, char **operands,
                            GError **error);

CommandHandler command_process, command_submit, command_info, command_sign, command_ops,
    command_status;
