/* Notes the unwind tables that a program gives to libgcc for its generated code.
 *
 * In libgcc_s, __register_frame, __register_frame_info and their deregistering counterparts call
 * the two functions wrapped here through the PLT. Wrapping only these two also catches a program
 * that has looked up the others with dlsym. And a program that tests whether the others exist gets
 * the same answer as without Wick. */
#include "api/frame-tables.h"
#include "api/definitions.h"
#include "signal/lock.h"

#include <stdlib.h>

#define REGISTER "__register_frame_info_bases"
#define DEREGISTER "__deregister_frame_info_bases"
/* More than libgcc's struct object has. */
#define OBJECT_WORDS 16

typedef void Register (const void *table, void *object, void *text, void *data);
typedef void *Deregister (const void *table);

Register __register_frame_info_bases;
Deregister __deregister_frame_info_bases;

/* With several private copies of libgcc_s, it may be impossible to tell which one the program has
 * called. The table is then registered with all of them. */
typedef struct SharedTable SharedTable;
struct SharedTable
{
  SharedTable *next;
  const void *table;
  void *callers_object;
  WickDefinitions holders; /* the deregister function of each copy that has the table */
  void *objects[WICK_MAX_DEFINITIONS][OBJECT_WORDS];
};

static SharedTable *_Atomic shared_tables;
static WickLock shared_tables_lock;

static bool
register_with_all (const WickDefinitions *real, const void *table, void *object, void *text,
                   void *data)
{
  SharedTable *shared = malloc (sizeof *shared);

  if (shared == NULL)
    return false;
  *shared = (SharedTable){ .table = table,
                           .callers_object = object,
                           .holders = wick_definitions_find (DEREGISTER) };
  shared->holders.count = WICK_MIN (shared->holders.count, real->count);
  for (unsigned i = 0; i < shared->holders.count; i++)
    ((Register *) real->addresses[i]) (table, shared->objects[i], text, data);
  wick_lock (&shared_tables_lock);
  shared->next = shared_tables;
  shared_tables = shared;
  wick_unlock (&shared_tables_lock);
  return true;
}

static SharedTable *
take_shared (const void *table)
{
  SharedTable *shared, *before = NULL;

  if (shared_tables == NULL)
    return NULL;
  wick_lock (&shared_tables_lock);
  for (shared = shared_tables; shared != NULL && shared->table != table; shared = shared->next)
    before = shared;
  if (shared != NULL && before != NULL)
    before->next = shared->next;
  else if (shared != NULL)
    shared_tables = shared->next;
  wick_unlock (&shared_tables_lock);
  return shared;
}

/* A copy of libgcc_s may have been unloaded, so only functions that are still in `real` are
 * called. */
static void *
deregister_from_all (const WickDefinitions *real, SharedTable *shared)
{
  void *object = shared->callers_object;

  for (unsigned i = 0; i < real->count; i++)
    for (unsigned j = 0; j < shared->holders.count; j++)
      if (real->addresses[i] == shared->holders.addresses[j])
        ((Deregister *) real->addresses[i]) (shared->table);
  free (shared);
  return object;
}

WICK_EXPORT void
__register_frame_info_bases (const void *table, void *object, void *text, void *data)
{
  WickDefinitions real = wick_definitions_find (REGISTER);

  wick_definitions_narrow (&real, REGISTER, __builtin_return_address (0));
  if (real.count == 1 || (real.count > 1 && !register_with_all (&real, table, object, text, data)))
    ((Register *) real.addresses[0]) (table, object, text, data);
  if (table != NULL)
    wick_frame_tables_add (table);
}

WICK_EXPORT void *
__deregister_frame_info_bases (const void *table)
{
  WickDefinitions real = wick_definitions_find (DEREGISTER);
  SharedTable *shared = take_shared (table);

  wick_frame_tables_remove (table);
  if (shared != NULL)
    return deregister_from_all (&real, shared);
  wick_definitions_narrow (&real, DEREGISTER, __builtin_return_address (0));
  return real.count > 0 ? ((Deregister *) real.addresses[0]) (table) : NULL;
}
