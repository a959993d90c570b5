/* The part of libwick-jit.so that Java loads as an agent. It announces compiled methods in the
 * jitdump in memory.
 *
 * Java can write a perf map itself, but only when it exits. That map lacks the code that was freed
 * during the run, and samples in such code would get the name of whatever came after it. */
#include "preload/jit-java-methods.h"
#include "preload/jit-memory-dump.h"

#include <stdlib.h>

__attribute__ ((visibility ("default"))) int32_t Agent_OnLoad_wick (WickJavaInterface *vm,
                                                                    char *options, void *reserved);

static void
on_method_load (WickJvmti jvmti, void *method, int32_t size, const void *address,
                int32_t n_locations, const void *locations,
                const WickJvmtiCompileInfo *compile_info)
{
  char name[WICK_JAVA_TEXT_BYTES];
  struct iovec places = wick_java_describe_code (jvmti, method, address, compile_info, name);

  wick_memory_dump_add_code (name, (uintptr_t) address, size, places);
  free (places.iov_base);
}

static void
on_method_unload (WickJvmti jvmti, void *method, const void *address)
{
  wick_memory_dump_remove_code ((uintptr_t) address);
}

static void
on_stub (WickJvmti jvmti, const char *name, const void *address, int32_t size)
{
  wick_memory_dump_add_code (name != NULL ? name : "", (uintptr_t) address, size,
                             (struct iovec){ 0 });
}

/* Java reports the methods that it compiled while it started only when asked. */
static void
on_vm_init (WickJvmti jvmti, void *jni, void *thread)
{
  WICK_JAVA_CALL (jvmti, WICK_JVMTI_GENERATE_EVENTS, (WickJvmti, int32_t),
                  WICK_JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

/* Always reports success, because Java would otherwise refuse to start. */
int32_t
Agent_OnLoad_wick (WickJavaInterface *vm, char *options, void *reserved)
{
  void (*const callbacks[]) (void) = {
    [WICK_JVMTI_EVENT_VM_INIT - WICK_JVMTI_FIRST_EVENT] = (void (*) (void)) on_vm_init,
    [WICK_JVMTI_EVENT_COMPILED_METHOD_LOAD - WICK_JVMTI_FIRST_EVENT] =
        (void (*) (void)) on_method_load,
    [WICK_JVMTI_EVENT_COMPILED_METHOD_UNLOAD - WICK_JVMTI_FIRST_EVENT] =
        (void (*) (void)) on_method_unload,
    [WICK_JVMTI_EVENT_DYNAMIC_CODE_GENERATED - WICK_JVMTI_FIRST_EVENT] = (void (*) (void)) on_stub,
  };
  const uint32_t capabilities[4] = { WICK_JVMTI_CAN_GET_SOURCE_FILE_NAME
                                     | WICK_JVMTI_CAN_GET_LINE_NUMBERS
                                     | WICK_JVMTI_CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS };
  WickJvmti jvmti;

  if (wick_memory_dump_exists ()
      || WICK_JAVA_CALL (vm, WICK_JAVA_VM_GET_ENV, (WickJavaInterface *, WickJvmti *, int32_t),
                         &jvmti, WICK_JVMTI_VERSION)
             != 0
      || WICK_JAVA_CALL (jvmti, WICK_JVMTI_ADD_CAPABILITIES, (WickJvmti, const void *),
                         capabilities)
             != 0
      || wick_memory_dump_open () < 0)
    return 0;
  WICK_JAVA_CALL (jvmti, WICK_JVMTI_SET_EVENT_CALLBACKS, (WickJvmti, const void *, int32_t),
                  callbacks, sizeof callbacks);
  for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++)
    if (callbacks[i] != NULL)
      WICK_JAVA_CALL (jvmti, WICK_JVMTI_SET_EVENT_NOTIFICATION_MODE,
                      (WickJvmti, int32_t, int32_t, void *, ...), 1, WICK_JVMTI_FIRST_EVENT + i,
                      NULL);
  return 0;
}
