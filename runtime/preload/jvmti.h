/* The few parts of Java's tool interface, JVMTI, that the agent uses. The specification fixes the
 * layouts and numbers, so Wick builds without a JDK. */
#pragma once

#include <stdint.h>

#define WICK_JVMTI_VERSION 0x30010000

/* A JavaVM, a JNIEnv and a jvmtiEnv each point to a pointer to a table of functions. */
typedef void (*const *WickJavaInterface) (void);
typedef WickJavaInterface *WickJvmti;

/* The specification counts the functions of JVMTI from 1. */
enum
{
  WICK_JAVA_VM_GET_ENV = 6,
  WICK_JVMTI_SET_EVENT_NOTIFICATION_MODE = 2 - 1,
  WICK_JVMTI_DEALLOCATE = 47 - 1,
  WICK_JVMTI_GET_CLASS_SIGNATURE = 48 - 1,
  WICK_JVMTI_GET_SOURCE_FILE_NAME = 50 - 1,
  WICK_JVMTI_GET_METHOD_NAME = 64 - 1,
  WICK_JVMTI_GET_METHOD_DECLARING_CLASS = 65 - 1,
  WICK_JVMTI_GET_LINE_NUMBER_TABLE = 70 - 1,
  WICK_JVMTI_SET_EVENT_CALLBACKS = 122 - 1,
  WICK_JVMTI_GENERATE_EVENTS = 123 - 1,
  WICK_JVMTI_ADD_CAPABILITIES = 142 - 1,
};

/* Calls a function of the table. `types` lists its parameters in parentheses. All return 0 on
 * success. */
#define WICK_JAVA_CALL(interface, function, types, ...)                                            \
  ((int32_t (*) types) (*(interface))[function]) (interface, __VA_ARGS__)

/* The array of callbacks has one entry for each event, from the first on. */
enum
{
  WICK_JVMTI_FIRST_EVENT = 50,
  WICK_JVMTI_EVENT_VM_INIT = 50,
  WICK_JVMTI_EVENT_COMPILED_METHOD_LOAD = 68,
  WICK_JVMTI_EVENT_COMPILED_METHOD_UNLOAD = 69,
  WICK_JVMTI_EVENT_DYNAMIC_CODE_GENERATED = 70,
};

/* Bits in the first of the four 32-bit words of the capabilities. */
enum
{
  WICK_JVMTI_CAN_GET_SOURCE_FILE_NAME = 1 << 11,
  WICK_JVMTI_CAN_GET_LINE_NUMBERS = 1 << 12,
  WICK_JVMTI_CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS = 1 << 27,
};

/* The methods that run at a pc, innermost first. A location is an index into a method's
 * bytecode. */
typedef struct
{
  const char *pc;
  int32_t n_frames;
  void **methods;
  int32_t *locations;
} WickJvmtiStack;

#define WICK_JVMTI_INLINE_INFO 2

/* HotSpot passes a list of these with each compiled method, as its jvmticmlr.h documents. */
typedef struct WickJvmtiCompileInfo
{
  int32_t kind, major_version, minor_version;
  const struct WickJvmtiCompileInfo *next;
  /* Only the kind WICK_JVMTI_INLINE_INFO has these. */
  int32_t n_stacks;
  const WickJvmtiStack *stacks;
} WickJvmtiCompileInfo;

typedef struct
{
  int64_t start_location;
  int32_t line;
} WickJvmtiLine;
