/* The image of a native request: in its body, or named by the key `source`. */
#pragma once

#include "routes/form.h"
#include "routes/routes.h"

typedef struct {
    char *source; /* decoded; NULL for an upload */
    char *query;  /* without the source; NULL for an upload */
    Form form;
    Encoded upload;         /* this and the next are set by request_image_hand_out */
    Pipeline *with_seconds; /* borrowed; NULL unless it names second images */
} RequestImage;

bool request_image_read(const Request *request, RequestImage *image, GError **error);
/* Likewise, whatever the query says. */
bool request_image_read_upload(const Request *request, RequestImage *image, GError **error);
/* As form_hand_out. */
bool request_image_hand_out(RequestImage *image, Pipeline *pipeline, GError **error);
/* For a request that names no image, or names it by a URL. */
bool request_read_form_without_image(const Request *request, Form *form, GError **error);
void request_image_clear(RequestImage *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestImage, request_image_clear)

/* A handler's last step: fetches any second images and runs a job, after which the route's `send`
 * replies. Takes the factory. `key` is for a source, as in DeliveryOptions. */
bool request_image_run(Request *request, const RequestImage *image, const char *key,
                       JobFactory factory, GError **error);
/* The route's `refuse`. */
bool request_image_refuse(Request *request, const GError *error);
