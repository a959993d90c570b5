#include "format/address-space.h"

#include "format/file.h"

#include <glib.h>
#include <inttypes.h>

/* This range is far from where Linux puts programs, heaps and libraries. */
#define SPARE_RANGE_START 0x200000000000
#define SPARE_ALIGNMENT 0x200000

typedef struct
{
  uint64_t start;
  uint64_t size;
  uint64_t file_offset;
  uint64_t mtime_ns;
  GBytes *build_id;
  char *path;
} Placement;

struct WickAddressSpace
{
  GArray *placements;
};

static void
clear_placement (gpointer data)
{
  Placement *placement = data;

  g_bytes_unref (placement->build_id);
  g_free (placement->path);
}

WickAddressSpace *
wick_address_space_new (void)
{
  WickAddressSpace *space = g_new (WickAddressSpace, 1);

  space->placements = g_array_new (FALSE, FALSE, sizeof (Placement));
  g_array_set_clear_func (space->placements, clear_placement);
  return space;
}

void
wick_address_space_free (WickAddressSpace *space)
{
  g_array_unref (space->placements);
  g_free (space);
}

/* A control character, such as a newline, would break the line of the memory map. */
static char *
make_printable (WickBytes path)
{
  char *copy = g_strndup (path.data, MIN (path.size, WICK_MAX_STRING_BYTES));

  for (char *at = copy; *at != '\0'; at++)
    if ((uint8_t) *at < ' ')
      *at = '?';
  return copy;
}

static bool
is_same_code (const Placement *a, const Placement *b)
{
  return a->size == b->size && a->file_offset == b->file_offset && a->mtime_ns == b->mtime_ns
         && g_str_equal (a->path, b->path) && g_bytes_equal (a->build_id, b->build_id);
}

uint64_t
wick_address_space_place (WickAddressSpace *space, const WickModuleRecord *module)
{
  Placement wanted = { .start = module->start,
                       .size = module->end - module->start,
                       .file_offset = module->file_offset,
                       .mtime_ns = module->mtime_ns,
                       .build_id = g_bytes_new (module->build_id.data, module->build_id.size),
                       .path = make_printable (module->path) };
  uint64_t spare = SPARE_RANGE_START;
  bool is_taken = false;

  for (guint i = 0; i < space->placements->len; i++)
    {
      const Placement *placed = &g_array_index (space->placements, Placement, i);
      uint64_t end = placed->start + placed->size;

      if (is_same_code (placed, &wanted))
        {
          clear_placement (&wanted);
          return module->bias + (placed->start - module->start);
        }
      is_taken |= placed->start < module->end && module->start < end;
      if (end >= spare && end < 2 * SPARE_RANGE_START)
        spare = (end / SPARE_ALIGNMENT + 2) * SPARE_ALIGNMENT;
    }
  if (is_taken)
    wanted.start = spare + module->start % SPARE_ALIGNMENT;
  g_array_append_val (space->placements, wanted);
  return module->bias + (wanted.start - module->start);
}

int
wick_address_space_write (const WickAddressSpace *space, int fd)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < space->placements->len; i++)
    {
      const Placement *placed = &g_array_index (space->placements, Placement, i);

      g_string_append_printf (text, "%08" PRIx64 "-%08" PRIx64 " r-xp %08" PRIx64 " 00:00 0 %s\n",
                              placed->start, placed->start + placed->size, placed->file_offset,
                              placed->path);
    }
  return wick_write_all (fd, text->str, text->len);
}
