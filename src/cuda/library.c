#include "cuda/library.h"

#include <dlfcn.h>

bool library_load(const char *file_name, const Symbol *symbols, GError **error) {
    void *library = dlopen(file_name, RTLD_NOW);
    bool found = library != NULL;
    for (const Symbol *symbol = symbols; found && symbol->name; symbol++)
        found = (*(void **)symbol->pointer = dlsym(library, symbol->name)) != NULL;
    return found || fail(error, ERROR_NOT_IMPLEMENTED, "%s", dlerror());
}
