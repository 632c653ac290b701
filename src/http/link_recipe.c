#include "http/link_recipe.h"

typedef struct {
    Link *link;
    const Site *site;
    int32_t quality; /* of the last job */
} Attempts;

static bool start_job(Attempts *attempts, Engine *engine, Encoded source, const ImageHeader *header,
                      Job **job, GError **error) {
    Pipeline *pipeline =
        link_pipeline(attempts->link, header, attempts->quality, attempts->site, error);
    return pipeline && (*job = job_new(engine, pipeline, source, error));
}

static bool next_job(void *plan, Engine *engine, Encoded source, const Job *last, Job **next,
                     GError **error) {
    Attempts *attempts = plan;
    const Link *link = attempts->link;
    if (last) {
        const JobResult *result = job_outcome(last)->results;
        attempts->quality = link_next_quality(link, result->format, attempts->quality,
                                              g_bytes_get_size(result->body));
        return attempts->quality == 0 ||
               start_job(attempts, engine, source, job_header(last), next, error);
    }
    ImageHeader header;
    if (!codec_read_header(source, &header, error) || !link_admits(link, &header, error))
        return false;
    attempts->quality = link_quality(link, &header);
    return link_skips(link, &header) || start_job(attempts, engine, source, &header, next, error);
}

static void free_attempts(void *plan) {
    link_unref(((Attempts *)plan)->link);
    g_free(plan);
}

Recipe link_recipe(Link *link, const Site *site) {
    Attempts *attempts = g_new(Attempts, 1);
    *attempts = (Attempts){.link = link_ref(link), .site = site};
    return (Recipe){link->options.raw ? NULL : next_job, free_attempts, attempts};
}
