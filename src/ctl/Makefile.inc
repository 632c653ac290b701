if HAVE_CLIENT
bin_PROGRAMS += prismctl
endif
prismctl_CPPFLAGS = $(AM_CPPFLAGS) $(CLIENT_CFLAGS)
# Of the library it takes only a few files that need little but GLib. libdeflate and GnuTLS, which
# the daemon requires anyway, give it a fast CRC and the comparison of signatures.
prismctl_LDADD = libprismd.a $(CLIENT_LIBS) -ldeflate -lgnutls -lm
prismctl_SOURCES = src/ctl/main.c src/ctl/commands.h src/ctl/inspect.c src/ctl/process.c
prismctl_SOURCES += src/ctl/info.c src/ctl/sign.c src/ctl/submit.c
prismctl_SOURCES += src/ctl/client.c src/ctl/client.h
prismctl_SOURCES += src/ctl/command_line.c src/ctl/command_line.h
prismctl_SOURCES += src/ctl/errors.c src/ctl/errors.h
prismctl_SOURCES += src/ctl/destinations.c src/ctl/destinations.h
prismctl_SOURCES += src/ctl/temp_file.c src/ctl/temp_file.h
prismctl_SOURCES += src/ctl/execute.c src/ctl/execute.h
prismctl_SOURCES += src/ctl/folder.c src/ctl/folder.h
prismctl_SOURCES += src/ctl/freshness.c src/ctl/freshness.h
prismctl_SOURCES += src/ctl/input.c src/ctl/input.h
prismctl_SOURCES += src/ctl/input_list.c
prismctl_SOURCES += src/ctl/enqueue.c
prismctl_SOURCES += src/ctl/item.c src/ctl/item.h
prismctl_SOURCES += src/ctl/job_list.c
prismctl_SOURCES += src/ctl/json_report.c src/ctl/json_report.h
prismctl_SOURCES += src/ctl/list_line.c src/ctl/list_line.h
prismctl_SOURCES += src/ctl/losses.c src/ctl/losses.h
prismctl_SOURCES += src/ctl/name_clashes.c
prismctl_SOURCES += src/ctl/output_folder.c src/ctl/output_folder.h
prismctl_SOURCES += src/ctl/publish.c src/ctl/publish.h
prismctl_SOURCES += src/ctl/record.c src/ctl/record.h
prismctl_SOURCES += src/ctl/record_line.c src/ctl/record_line.h
prismctl_SOURCES += src/ctl/report.c src/ctl/report.h
prismctl_SOURCES += src/ctl/request_template.c src/ctl/request_template.h
prismctl_SOURCES += src/ctl/resolved.c src/ctl/resolved.h
prismctl_SOURCES += src/ctl/response.c
prismctl_SOURCES += src/ctl/results.c src/ctl/results.h
prismctl_SOURCES += src/ctl/run.c src/ctl/run.h
prismctl_SOURCES += src/ctl/selection.c src/ctl/selection.h
prismctl_SOURCES += src/ctl/sender.c
prismctl_SOURCES += src/ctl/shard.c src/ctl/shard.h
prismctl_SOURCES += src/ctl/single.c src/ctl/single.h
prismctl_SOURCES += src/ctl/submission.c src/ctl/submission.h
prismctl_SOURCES += src/ctl/transfer.c src/ctl/transfer.h
prismctl_SOURCES += src/ctl/tree.c src/ctl/inputs.h
