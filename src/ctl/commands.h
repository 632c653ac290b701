#pragma once

#include "ctl/server.h"

/* `operands` ends with NULL. A command that has itself reported a failure sets no error. */
typedef bool Action(const Server *server, const Options *options, char **operands, GError **error);

Action command_process, command_submit, command_info, command_ops, command_status;
