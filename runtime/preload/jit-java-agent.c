/* The part of libwick-jit.so that Java loads as an agent. It writes a jitdump into a memfd.
 *
 * Java can write a perf map itself, but only when it exits. That map lacks the code that was freed
 * during the run, and samples in such code would get the name of whatever came after it. */
#include "format/jitdump.h"
#include "preload/jvmti.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define TEXT_BYTES 1024

typedef WickJavaInterface *Jvmti;

__attribute__ ((visibility ("default"))) int32_t Agent_OnLoad_wick (WickJavaInterface *vm,
                                                                    char *options, void *reserved);

static int dump_fd = -1;
/* Keeps a LINES record and its LOAD together. */
static pthread_mutex_t dump_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

/* After a failed write the records would be out of step, so nothing more is written. */
static void
append (const struct iovec *parts, int n_parts)
{
  static int has_failed;
  size_t size = 0;

  for (int i = 0; i < n_parts; i++)
    size += parts[i].iov_len;
  pthread_mutex_lock (&dump_lock);
  has_failed = has_failed || writev (dump_fd, parts, n_parts) != (ssize_t) size;
  pthread_mutex_unlock (&dump_lock);
}

/* The record leaves out the copy of the code, which Wick does not read. */
static void
announce (const char *name, const void *address, int32_t size, struct iovec lines)
{
  size_t name_size = strlen (name) + 1;
  WickJitdumpLoad load = { { WICK_JITDUMP_LOAD, sizeof load + name_size, now_ns () },
                           .address = (uintptr_t) address,
                           .size = size };

  append ((struct iovec[]){ lines, { &load, sizeof load }, { (char *) name, name_size } }, 3);
}

static void
deallocate (Jvmti jvmti, void *memory)
{
  if (memory != NULL)
    WICK_JAVA_CALL (jvmti, WICK_JVMTI_DEALLOCATE, (Jvmti, void *), memory);
}

static uint32_t
find_line (const WickJvmtiLine *table, int32_t n_lines, int64_t location)
{
  const WickJvmtiLine *best = NULL;

  for (int32_t i = 0; i < n_lines; i++)
    if (table[i].start_location <= location
        && (best == NULL || table[i].start_location > best->start_location))
      best = &table[i];
  return best != NULL ? best->line : 0;
}

/* Returns a LINES record, which the caller frees, or nothing. Java gives each location at the end
 * of its instructions, and a jitdump gives each line at their start. */
static struct iovec
make_lines (Jvmti jvmti, void *method, const char *file, const void *address,
            const WickJvmtiAddressLocation *map, int32_t n_locations)
{
  WickJitdumpLines head = { { WICK_JITDUMP_LINES, 0, now_ns () }, .address = (uintptr_t) address };
  WickJitdumpLine entry = { .address = head.address };
  WickJvmtiLine *table = NULL;
  char *record = NULL, *at;
  int32_t n_lines = 0;

  if (file[0] != '\0' && map != NULL
      && WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_LINE_NUMBER_TABLE,
                         (Jvmti, void *, int32_t *, WickJvmtiLine **), method, &n_lines, &table)
             == 0)
    record = malloc (sizeof head + TEXT_BYTES
                     + n_locations * (sizeof entry + sizeof WICK_JITDUMP_SAME_FILE));
  if (record != NULL)
    {
      at = record + sizeof head;
      for (int32_t i = 0; i < n_locations; entry.address = (uintptr_t) map[i++].address)
        {
          uint32_t line = find_line (table, n_lines, map[i].location);

          if (head.n_entries > 0 && line == entry.line)
            continue;
          entry.line = line;
          at = mempcpy (at, &entry, sizeof entry);
          at = stpcpy (at, head.n_entries++ == 0 ? file : WICK_JITDUMP_SAME_FILE) + 1;
        }
      head.record.size = at - record;
      memcpy (record, &head, sizeof head);
    }
  deallocate (jvmti, table);
  return (struct iovec){ record, head.record.size };
}

/* `Ljava/util/Map;` and `get` give `java.util.Map.get`, in the file `java/util/Map.java`. */
static void
describe_method (Jvmti jvmti, void *method, char name[TEXT_BYTES], char file[TEXT_BYTES])
{
  char *method_name = NULL, *signature = NULL, *source = NULL;
  void *class = NULL;

  WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_METHOD_NAME, (Jvmti, void *, char **, char **, char **),
                  method, &method_name, NULL, NULL);
  if (WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_METHOD_DECLARING_CLASS, (Jvmti, void *, void **),
                      method, &class)
      == 0)
    {
      WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_CLASS_SIGNATURE, (Jvmti, void *, char **, char **),
                      class, &signature, NULL);
      WICK_JAVA_CALL (jvmti, WICK_JVMTI_GET_SOURCE_FILE_NAME, (Jvmti, void *, char **), class,
                      &source);
    }
  if (method_name != NULL && signature != NULL && signature[0] == 'L')
    {
      const char *path = signature + 1, *slash = strrchr (path, '/');

      /* The name of a hidden class, such as a lambda's, ends in a dot and an address. */
      snprintf (name, TEXT_BYTES, "%.*s.%s", (int) strcspn (path, ".;"), path, method_name);
      for (char *at = name; (at = strchr (at, '/')) != NULL;)
        *at = '.';
      if (source != NULL)
        snprintf (file, TEXT_BYTES, "%.*s%s", slash != NULL ? (int) (slash + 1 - path) : 0, path,
                  source);
    }
  deallocate (jvmti, method_name);
  deallocate (jvmti, signature);
  deallocate (jvmti, source);
}

static void
on_method_load (Jvmti jvmti, void *method, int32_t size, const void *address, int32_t n_locations,
                const WickJvmtiAddressLocation *map, const void *compile_info)
{
  char name[TEXT_BYTES] = "", file[TEXT_BYTES] = "";
  struct iovec lines;

  describe_method (jvmti, method, name, file);
  lines = make_lines (jvmti, method, file, address, map, n_locations);
  announce (name, address, size, lines);
  free (lines.iov_base);
}

static void
on_method_unload (Jvmti jvmti, void *method, const void *address)
{
  WickJitdumpMove move = { { WICK_JITDUMP_MOVE, sizeof move, now_ns () },
                           .old_address = (uintptr_t) address };

  append (&(struct iovec){ &move, sizeof move }, 1);
}

static void
on_stub (Jvmti jvmti, const char *name, const void *address, int32_t size)
{
  announce (name != NULL ? name : "", address, size, (struct iovec){ 0 });
}

/* Java reports the methods that it compiled while it started only when asked. */
static void
on_vm_init (Jvmti jvmti, void *jni, void *thread)
{
  WICK_JAVA_CALL (jvmti, WICK_JVMTI_GENERATE_EVENTS, (Jvmti, int32_t),
                  WICK_JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static int
open_dump (void)
{
  WickJitdumpHeader header = { WICK_JITDUMP_MAGIC, 1, sizeof header, .pid = getpid (),
                               .time_ns = now_ns () };
  char name[32];

  snprintf (name, sizeof name, "jit-%d.dump", getpid ());
  dump_fd = memfd_create (name, MFD_CLOEXEC);
  return dump_fd >= 0 && write (dump_fd, &header, sizeof header) == sizeof header
         && mmap (NULL, sizeof header, PROT_READ, MAP_PRIVATE, dump_fd, 0) != MAP_FAILED;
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
  Jvmti jvmti;

  if (dump_fd >= 0
      || WICK_JAVA_CALL (vm, WICK_JAVA_VM_GET_ENV, (WickJavaInterface *, Jvmti *, int32_t), &jvmti,
                         WICK_JVMTI_VERSION)
             != 0
      || WICK_JAVA_CALL (jvmti, WICK_JVMTI_ADD_CAPABILITIES, (Jvmti, const void *), capabilities)
             != 0
      || !open_dump ())
    return 0;
  WICK_JAVA_CALL (jvmti, WICK_JVMTI_SET_EVENT_CALLBACKS, (Jvmti, const void *, int32_t), callbacks,
                  sizeof callbacks);
  for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++)
    if (callbacks[i] != NULL)
      WICK_JAVA_CALL (jvmti, WICK_JVMTI_SET_EVENT_NOTIFICATION_MODE,
                      (Jvmti, int32_t, int32_t, void *, ...), 1, WICK_JVMTI_FIRST_EVENT + i, NULL);
  return 0;
}
