/* One fetch as HTTP requests. Redirects are followed here and not by libcurl, so that each is
 * checked as the first URL was. */
#pragma once

#include "store/internal.h"

#include <curl/curl.h>

typedef struct {
    GList link; /* `data` is the download */
    Fetch *fetch;
    CURL *easy; /* whose CURLINFO_PRIVATE is the download */
    struct curl_slist *headers;
    Location *redirected_to; /* NULL at first */
    int32_t redirects;
    size_t discarded_bytes;
    bool is_conditional, met_guard, passed_guard;
} Download;

Download *download_new(Fetch *fetch);
void download_free(Download *download);

/* Sets `easy` up for the next request, or fails the fetch. */
bool download_prepare(Download *download);

typedef enum { DOWNLOAD_ENDED, DOWNLOAD_REDIRECTED } DownloadState;

/* Judges the reply. Unless it is a redirect to follow, that fills in the fetch's outcome. */
DownloadState download_conclude(Download *download, CURLcode result);
