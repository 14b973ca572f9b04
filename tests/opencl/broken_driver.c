/* An OpenCL driver that commits one fault: ON_LOAD or ON_LIST is a statement such as abort(). */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef ON_LOAD
__attribute__((constructor)) static void load(void) { ON_LOAD; }
#endif

int clIcdGetPlatformIDsKHR(unsigned room, void **platforms, unsigned *count) {
#ifdef ON_LIST
    ON_LIST;
#endif
    if (count) *count = 0;
    return -1001; /* CL_PLATFORM_NOT_FOUND_KHR */
}

int clGetPlatformInfo(void) { return -32; /* CL_INVALID_PLATFORM */ }

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return (void *)clIcdGetPlatformIDsKHR;
    return strcmp(name, "clGetPlatformInfo") ? NULL : (void *)clGetPlatformInfo;
}
