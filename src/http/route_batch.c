#include "http/reply.h"
#include "http/routes.h"

enum MHD_Result route_batch(Request *request) {
    fail(&request->refusal, ERROR_NOT_IMPLEMENTED, "this route is not built yet");
    return reply_problem(request, request->refusal);
}
