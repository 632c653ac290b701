/* What every request of a run has in common: the pipeline, in the form that it is sent in. */
#pragma once

#include "ctl/client.h"

typedef struct {
    char *url;
    struct curl_slist *headers;
    /* A probe is a request of our own, made at most once. If it is refused in the same words as one
     * of the user's files, that file was not the cause. */
    bool is_probed;
    GError *refusal;
} Endpoint;

typedef struct {
    const Client *client;
    Endpoint image, shard;
    char *type;
    GString *head,
        *tail;        /* go around each input; empty unless a long pipeline or files need a form */
    char *seconds_id; /* a hash of those files; NULL if there are none */
    char *query, *json;        /* the pipeline's two forms; `json` may be NULL */
    char *shard_keys;          /* each after an & */
    json_t *resolved;          /* this and the next two are set by template_resolve */
    char *image_id, *shard_id; /* cover all that decides a result, apart from its input */
    GMutex lock;               /* for the probes */
} RequestTemplate;

/* `format` may be NULL. Clear the template even if it fails. */
bool template_init(RequestTemplate *template, const Client *client, const CommandLine *flags,
                   const char *format, GError **error);
/* A template whose requests go to the queue, with the pipeline in their bodies. */
void template_init_for_jobs(RequestTemplate *template, const Client *client);
/* Asks the server what the pipeline stands for. */
bool template_resolve(RequestTemplate *template, const CommandLine *flags, GError **error);
/* Asks again. False if the server cannot be reached. */
bool template_has_changed(const RequestTemplate *template);

void template_clear(RequestTemplate *template);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestTemplate, template_clear)

/* The JSON that --pipeline holds or names. */
char *template_read_pipeline(const char *given, GError **error);

/* Whether a refusal would meet every image, unlike that of a crop that misses a small one.
 * The first call makes a request. Any thread may call it. */
bool template_fails_every_image(RequestTemplate *template, const char *reason);
/* The same for shards, as with a mistyped --on-error. */
bool template_fails_every_shard(RequestTemplate *template, const char *reason);
