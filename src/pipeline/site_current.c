/* Hands the site of the latest reload to new requests. */
#include "pipeline/site.h"

Site *current_site_get(CurrentSite *current) {
    pthread_mutex_lock(&current->lock);
    Site *site = site_ref(current->site);
    pthread_mutex_unlock(&current->lock);
    return site;
}

void current_site_set(CurrentSite *current, Site *site) {
    pthread_mutex_lock(&current->lock);
    Site *last = current->site;
    current->site = site;
    pthread_mutex_unlock(&current->lock);
    site_unref(last);
}
