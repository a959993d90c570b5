/* One address of generated code can belong to several functions in turn, and the record that says
 * so can come long after the samples. So the frames get their names only when the file is read.
 *
 * Each record adds a version to its addresses. Most addresses have only one name, which their frame
 * gets. If a stack has an address with several, each of its samples is moved to a copy of the
 * stack, with the frames of the versions that were there at the sample's time. */
#include "core/formats/wick/recording-jit.h"

#include "core/symbols/jit-name.h"
#include "core/symbols/short-name.h"
#include "core/util/columns.h"
#include "format/jit-records.h"

/* If a sample could be in more versions than this, it gets no name. */
#define MAX_CANDIDATES 32

typedef struct
{
  guint64 earliest_ns, latest_ns;
  guint32 place;    /* the number of its process and address */
  guint32 function; /* in the builder; WICK_NONE if the code is gone */
  guint32 frame;    /* in the builder */
  const char *name;
} Version;

typedef struct
{
  guint32 row; /* in the recording's frames */
  guint32 place;
  const WickStream *stream;
} Use;

struct WickJitFrames
{
  WickInterner places; /* process and address */
  GArray *versions;    /* sorted by place and time once the file is read */
  GArray *uses;
};

/* The state for moving samples to the stacks of their time. */
typedef struct
{
  WickRecording *recording;
  const guint32 *first_versions; /* for each place, and one more */
  guint32 *row_places;           /* for each frame row, its place if that has several names */
  guint8 *node_varies;           /* for each node, whether its stack has such a frame */
  guint32 n_nodes;
  WickInterner copies; /* by parent and frame in the builder */
  guint32 first_copy;
  GArray *path;
} Mover;

static WickJitFrames *
get_frames (WickRecording *recording)
{
  if (recording->jit == NULL)
    {
      WickJitFrames jit = { WICK_INTERNER_INIT (2), g_array_new (FALSE, FALSE, sizeof (Version)),
                            g_array_new (FALSE, FALSE, sizeof (Use)) };

      recording->jit = g_memdup2 (&jit, sizeof jit);
    }
  return recording->jit;
}

void
wick_recording_clear_jit (WickRecording *recording)
{
  if (recording->jit == NULL)
    return;
  wick_interner_clear (&recording->jit->places);
  g_array_unref (recording->jit->versions);
  g_array_unref (recording->jit->uses);
  g_clear_pointer (&recording->jit, g_free);
}

static guint32
add_place (WickRecording *recording, const WickStream *stream, guint64 address)
{
  return wick_interner_add (&get_frames (recording)->places,
                            (const guint64[]){ stream->process, address });
}

guint32
wick_stream_add_jit_frame (WickRecording *recording, WickStream *stream, guint64 address)
{
  Use use = { recording->frames->len, add_place (recording, stream, address), stream };

  g_array_append_val (recording->jit->uses, use);
  g_array_append_vals (recording->frames, &(WickNodeFrame){ 0 }, 1);
  return use.row;
}

guint32
wick_stream_get_jit_module (WickRecording *recording, const WickStream *stream)
{
  WickSymbolModule module = { .address_kind = WICK_ADDRESS_JIT,
                              .pid = stream->row.pid,
                              .start_unix_ns = stream->start_unix_ns };

  return wick_addresses_add_module (recording->addresses, &module, FALSE);
}

static char *
copy_text (WickBytes text)
{
  return text.size > 0 && text.data[0] != '\0' ? g_strndup (text.data, text.size) : NULL;
}

static const char *
strip_url (const char *file)
{
  return file != NULL && g_str_has_prefix (file, "file:///") ? file + strlen ("file://") : file;
}

gboolean
wick_stream_read_jit_code (WickRecording *recording, WickStream *stream, WickDecoder *body)
{
  g_autofree char *text = NULL, *first_file = NULL, *short_name = NULL;
  WickFunction function = { .module = WICK_NONE };
  g_auto (WickJitName) name = { 0 };
  WickJitCodeRecord record;
  Version version;

  if (!wick_decode_jit_code (body, &record))
    return FALSE;
  version = (Version){ record.earliest_ns, record.latest_ns, 0, WICK_NONE, WICK_NONE, NULL };
  first_file = copy_text (record.file);
  if ((text = copy_text (record.name)) != NULL)
    {
      name = wick_jit_name_parse (text);
      function.name = version.name = g_string_chunk_insert_const (recording->texts, name.name);
      function.short_name = short_name = name.is_native ? wick_shorten_name (name.name) : NULL;
      function.file = name.file != NULL ? name.file : strip_url (first_file);
      function.line = name.line;
      version.function = wick_profile_builder_add_function (recording->builder, &function);
    }
  for (WickWireJitAddress wire = { 0 }; wick_decode_next_jit_address (body, &wire);)
    {
      g_autofree char *file = copy_text (wire.file);
      const char *line_file = strip_url (file != NULL ? file : first_file);

      version.place = add_place (recording, stream, wire.address);
      if (text != NULL)
        version.frame = wick_profile_builder_add_frame (
            recording->builder, &(WickFrame){ .function = version.function,
                                              wire.line,
                                              wire.line > 0 ? line_file : function.file,
                                              wire.address });
      g_array_append_val (recording->jit->versions, version);
    }
  return !body->failed;
}

static int
compare_versions (const void *a, const void *b)
{
  const Version *x = a, *y = b;

  return x->place != y->place ? WICK_COMPARE (x->place, y->place)
                              : WICK_COMPARE (x->latest_ns, y->latest_ns);
}

/* Sorts the versions, and returns the index of the first one of each place. A compiler may announce
 * its code in both kinds of file. The perf map's version is then dropped, since it has no lines and
 * no exact time. */
static guint32 *
sort_versions (WickJitFrames *jit)
{
  guint32 *firsts = wick_column_new0 (guint32, jit->places.n_keys + 1);
  Version *versions = (Version *) jit->versions->data, exact = { .place = WICK_NONE };
  guint n_kept = 0;

  g_array_sort (jit->versions, compare_versions);
  for (guint i = 0; i < jit->versions->len; i++)
    {
      if (versions[i].earliest_ns == versions[i].latest_ns)
        exact = versions[i];
      else if (exact.place == versions[i].place && exact.latest_ns >= versions[i].earliest_ns)
        continue;
      firsts[versions[i].place + 1]++;
      versions[n_kept++] = versions[i];
    }
  for (guint32 place = 0; place < jit->places.n_keys; place++)
    firsts[place + 1] += firsts[place];
  return firsts;
}

static guint32
add_made_up_frame (WickRecording *recording, WickFunctionKind kind, const char *name,
                   guint64 address)
{
  WickFunction function = { .name = name, .module = WICK_NONE, .kind = kind };
  WickFrame frame = { wick_profile_builder_add_function (recording->builder, &function),
                      .address = address };

  return wick_profile_builder_add_frame (recording->builder, &frame);
}

/* Returns the frame for a sample that may be in any of the candidates. */
static guint32
merge_candidates (WickRecording *recording, const Version **candidates, guint n_candidates,
                  guint64 address)
{
  const char *names[MAX_CANDIDATES + 1];
  g_autofree char *name = NULL;
  gboolean has_one_frame = TRUE;
  guint n_names = 0;

  for (guint i = 0; i < n_candidates; i++)
    {
      guint same = 0;

      while (candidates[same]->function != candidates[i]->function)
        same++;
      if (same == i)
        names[n_names++] = candidates[i]->name;
      has_one_frame &= candidates[i]->frame == candidates[0]->frame;
    }
  if (n_candidates == 0 || n_candidates > MAX_CANDIDATES)
    {
      name = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", address);
      return add_made_up_frame (recording, WICK_FUNCTION_UNNAMED, name, address);
    }
  if (has_one_frame)
    return candidates[0]->frame;
  if (n_names == 1)
    return wick_profile_builder_add_frame (
        recording->builder, &(WickFrame){ candidates[0]->function, .address = address });
  name = wick_jit_name_join (names, n_names);
  return add_made_up_frame (recording, WICK_FUNCTION_CODE, name, address);
}

/* The candidates are the last version that had surely come by that time, and later ones that may
 * have. If none of those is code, the next version is: Java announces code after it begins to run
 * it. */
static guint32
choose_frame (const Mover *mover, guint32 place, guint64 time_ns)
{
  const WickJitFrames *jit = mover->recording->jit;
  const Version *versions = (const Version *) jit->versions->data, *candidates[MAX_CANDIDATES + 1];
  guint32 first = mover->first_versions[place], end = mover->first_versions[place + 1];
  guint32 next = first, high = end;
  guint n_candidates = 0;

  while (next < high)
    if (versions[(next + high) / 2].latest_ns <= time_ns)
      next = (next + high) / 2 + 1;
    else
      high = (next + high) / 2;
  if (next > first && versions[next - 1].function != WICK_NONE)
    candidates[n_candidates++] = &versions[next - 1];
  for (guint32 i = next; i < MIN (end, next + 2 * MAX_CANDIDATES) && n_candidates <= MAX_CANDIDATES;
       i++)
    if (versions[i].function != WICK_NONE
        && (versions[i].earliest_ns <= time_ns || n_candidates == 0))
      candidates[n_candidates++] = &versions[i];
  return merge_candidates (mover->recording, candidates, n_candidates,
                           wick_interner_get (&jit->places, place)[1]);
}

/* `frame` is in the builder, or WICK_NONE to keep that of `node`. */
static guint32
copy_node (Mover *mover, guint32 parent, guint32 node, guint32 frame)
{
  WickRecording *recording = mover->recording;
  WickNode row = { parent, g_array_index (recording->nodes, WickNode, node).frame };
  guint32 copy = mover->first_copy
                 + wick_interner_add (&mover->copies,
                                      (const guint64[]){ parent, wick_pack (row.frame, frame) });

  if (copy < recording->nodes->len)
    return copy;
  if (frame != WICK_NONE)
    {
      row.frame = recording->frames->len;
      g_array_append_vals (recording->frames, &(WickNodeFrame){ .frame = frame }, 1);
    }
  g_array_append_val (recording->nodes, row);
  return copy;
}

static guint32
move_sample (guint32 node, gint64 time_ns, gpointer data)
{
  Mover *mover = data;
  const GArray *nodes = mover->recording->nodes;

  if (nodes->len >= WICK_MAX_STACKS)
    return WICK_NONE;
  g_array_set_size (mover->path, 0);
  for (; node < mover->n_nodes && mover->node_varies[node];
       node = g_array_index (nodes, WickNode, node).parent)
    g_array_append_val (mover->path, node);
  for (guint i = mover->path->len; i-- > 0;)
    {
      guint32 old = g_array_index (mover->path, guint32, i);
      guint32 place = mover->row_places[g_array_index (nodes, WickNode, old).frame];

      node = copy_node (mover, node, old,
                        place != WICK_NONE ? choose_frame (mover, place, time_ns) : WICK_NONE);
    }
  return node;
}

static void
move_samples (Mover *mover)
{
  const GArray *nodes = mover->recording->nodes;
  g_autofree guint8 *node_varies = wick_column_new (guint8, nodes->len);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint i = 0; i < nodes->len; i++)
    {
      const WickNode *node = &g_array_index (nodes, WickNode, i);

      node_varies[i] = mover->row_places[node->frame] != WICK_NONE
                       || (node->parent != WICK_NONE && node_varies[node->parent]);
    }
  mover->node_varies = node_varies;
  mover->n_nodes = mover->first_copy = nodes->len;
  mover->copies = WICK_INTERNER_INIT (2);
  mover->path = path;
  wick_profile_builder_change_stacks (mover->recording->builder, move_sample, mover);
  wick_interner_clear (&mover->copies);
}

/* Returns the first frame among the versions, or WICK_NONE, and whether there is another. */
static guint32
find_first_frame (const Version *versions, guint32 n_versions, gboolean *varies)
{
  guint32 frame = WICK_NONE;

  for (guint32 i = 0; i < n_versions && !*varies; i++)
    if (frame == WICK_NONE)
      frame = versions[i].frame;
    else
      *varies = versions[i].frame != frame && versions[i].frame != WICK_NONE;
  return frame;
}

void
wick_recording_name_jit_frames (WickRecording *recording)
{
  WickJitFrames *jit = recording->jit;
  g_autofree guint32 *firsts = NULL, *row_places = NULL;
  gboolean any_varies = FALSE;

  if (jit == NULL)
    return;
  firsts = sort_versions (jit);
  row_places = wick_column_new (guint32, recording->frames->len);
  for (guint i = 0; i < recording->frames->len; i++)
    row_places[i] = WICK_NONE;
  for (guint i = 0; i < jit->uses->len; i++)
    {
      const Use *use = &g_array_index (jit->uses, Use, i);
      WickNodeFrame *row = &g_array_index (recording->frames, WickNodeFrame, use->row);
      guint32 n_versions = firsts[use->place + 1] - firsts[use->place];
      gboolean varies = FALSE;

      row->frame =
          n_versions == 0
              ? WICK_NONE
              : find_first_frame (&g_array_index (jit->versions, Version, firsts[use->place]),
                                  n_versions, &varies);
      row->is_code = row->frame == WICK_NONE;
      if (row->is_code)
        row->address = wick_addresses_add (recording->addresses,
                                           wick_stream_get_jit_module (recording, use->stream),
                                           wick_interner_get (&jit->places, use->place)[1]);
      row_places[use->row] = varies ? use->place : WICK_NONE;
      any_varies |= varies;
    }
  if (any_varies)
    move_samples (&(Mover){ recording, firsts, .row_places = row_places });
}
