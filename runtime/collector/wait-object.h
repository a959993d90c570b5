/* What a blocked thread waits for. */
#pragma once

#include "collector/client.h"

typedef struct
{
  WickWaitKind kind;
  char *text;      /* names the object; may be NULL */
  bool is_symbol;  /* the text is a symbol as the object file has it */
  uint64_t offset; /* from that symbol */
  WickAwaitedLock lock;
  WickClientThread *thread; /* the one that is joined, or NULL */
  bool may_change;          /* a later look during the same wait may give a better text */
} WickWaitObject;

static inline void
wick_wait_object_clear (WickWaitObject *object)
{
  g_free (object->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickWaitObject, wick_wait_object_clear)
