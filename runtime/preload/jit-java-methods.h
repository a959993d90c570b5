/* Asks Java for the names and lines of a compiled method, and of the methods inlined into it. */
#pragma once

#include "preload/jvmti.h"

#include <sys/uio.h>

#define WICK_JAVA_TEXT_BYTES 512

/* Fills `name` with that of `method`. Returns a PLACES record without its time, which the caller
 * frees, or an empty part. `compile_info` is what Java passed with the code, and may be NULL. */
struct iovec wick_java_describe_code (WickJvmti jvmti, void *method, const void *address,
                                      const WickJvmtiCompileInfo *compile_info,
                                      char name[WICK_JAVA_TEXT_BYTES]);
