/* One address of generated code can belong to several functions in turn, and the record that says
 * so can come long after the samples. So the frames get their names only when the file is read.
 *
 * Each record adds a version to its addresses. Most addresses have only one function, which their
 * frame gets. If a stack has an address with several versions, or with inlined functions, each of
 * its samples is moved to a copy of the stack, with the frames that were there at its time. */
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
  guint32 chain;    /* its frames; likewise */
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
  WickInterner chains; /* the chain of the callers or WICK_NONE, and a frame in the builder */
  GArray *versions;    /* sorted by place and time once the file is read */
  GArray *uses;
};

/* The state for moving samples to the stacks of their time. */
typedef struct
{
  WickRecording *recording;
  const guint32 *first_versions; /* for each place, and one more */
  /* For each frame row, its place if the row alone cannot say what was there; or WICK_NONE. */
  guint32 *row_places;
  /* For each node from the file, the node that its samples move to; or WICK_NONE if that depends on
   * their time. */
  guint32 *targets;
  guint32 n_nodes;
  WickInterner copies; /* by parent and frame in the builder */
  GArray *path;
} Mover;

static WickJitFrames *
get_frames (WickRecording *recording)
{
  if (recording->jit == NULL)
    {
      WickJitFrames jit = { WICK_INTERNER_INIT (2), WICK_INTERNER_INIT (2),
                            g_array_new (FALSE, FALSE, sizeof (Version)),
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
  wick_interner_clear (&recording->jit->chains);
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

static guint32
add_to_chain (WickRecording *recording, guint32 chain, const WickFrame *frame)
{
  return wick_interner_add (
      &get_frames (recording)->chains,
      (const guint64[]){ chain, wick_profile_builder_add_frame (recording->builder, frame) });
}

static guint32
get_callers (const WickJitFrames *jit, guint32 chain)
{
  return wick_interner_get (&jit->chains, chain)[0];
}

static guint32
get_innermost_frame (const WickJitFrames *jit, guint32 chain)
{
  return wick_interner_get (&jit->chains, chain)[1];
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

static guint32
add_inlined (WickRecording *recording, guint32 chain, const WickWireJitAddress *wire)
{
  for (guint32 i = 0; i < wire->n_inlined; i++)
    {
      g_autofree char *name = copy_text (wire->inlined[i].name);
      g_autofree char *file = copy_text (wire->inlined[i].file);
      WickFunction function = { .name = name, .file = file, .module = WICK_NONE };

      if (name == NULL)
        break;
      chain = add_to_chain (
          recording, chain,
          &(WickFrame){ wick_profile_builder_add_function (recording->builder, &function),
                        wire->inlined[i].line, file, wire->address, TRUE });
    }
  return chain;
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
      short_name = name.is_native ? wick_shorten_name (name.name) : NULL;
      function.short_name = short_name;
      function.file = name.file != NULL ? name.file : strip_url (first_file);
      function.line = name.line;
      version.function = wick_profile_builder_add_function (recording->builder, &function);
    }
  for (WickWireJitAddress wire = { 0 }; wick_decode_next_jit_address (body, &wire);)
    {
      g_autofree char *file = copy_text (wire.file);
      const char *line_file = strip_url (file != NULL ? file : first_file);
      WickFrame frame = { version.function, wire.line, wire.line > 0 ? line_file : function.file,
                          .address = wire.address };

      version.place = add_place (recording, stream, wire.address);
      if (text != NULL)
        version.chain = add_inlined (recording, add_to_chain (recording, WICK_NONE, &frame), &wire);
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
add_made_up_chain (WickRecording *recording, WickFunctionKind kind, const char *name,
                   guint64 address)
{
  WickFunction function = { .name = name, .module = WICK_NONE, .kind = kind };
  WickFrame frame = { wick_profile_builder_add_function (recording->builder, &function),
                      .address = address };

  return add_to_chain (recording, WICK_NONE, &frame);
}

/* Returns the chain for a sample that may be in any of the candidates. */
static guint32
merge_candidates (WickRecording *recording, const Version **candidates, guint n_candidates,
                  guint64 address)
{
  const char *names[MAX_CANDIDATES + 1];
  g_autofree char *name = NULL;
  gboolean has_one_chain = TRUE;
  guint n_names = 0;

  for (guint i = 0; i < n_candidates; i++)
    {
      guint same = 0;

      while (candidates[same]->function != candidates[i]->function)
        same++;
      if (same == i)
        names[n_names++] = candidates[i]->name;
      has_one_chain &= candidates[i]->chain == candidates[0]->chain;
    }
  if (n_candidates == 0 || n_candidates > MAX_CANDIDATES)
    {
      name = g_strdup_printf ("0x%" G_GINT64_MODIFIER "x", address);
      return add_made_up_chain (recording, WICK_FUNCTION_UNNAMED, name, address);
    }
  if (has_one_chain)
    return candidates[0]->chain;
  if (n_names == 1)
    return add_to_chain (recording, WICK_NONE,
                         &(WickFrame){ candidates[0]->function, .address = address });
  name = wick_jit_name_join (names, n_names);
  return add_made_up_chain (recording, WICK_FUNCTION_CODE, name, address);
}

/* The candidates are the last version that had surely come by that time, and later ones that may
 * have. If none of those is code, the next version is: Java announces code after it begins to run
 * it. */
static guint32
choose_chain (const Mover *mover, guint32 place, guint64 time_ns)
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
  guint32 copy = mover->n_nodes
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

/* Whether the place has held different code. */
static gboolean
varies (const WickJitFrames *jit, const guint32 *first_versions, guint32 place)
{
  const Version *versions = (const Version *) jit->versions->data;

  for (guint32 i = first_versions[place] + 1; i < first_versions[place + 1]; i++)
    if (versions[i].chain != versions[i - 1].chain)
      return TRUE;
  return FALSE;
}

/* Puts below `parent` what `node` stood for at that time, and returns the innermost new node. */
static guint32
copy_at_time (Mover *mover, guint32 parent, guint32 node, gint64 time_ns)
{
  const WickJitFrames *jit = mover->recording->jit;
  guint32 place = mover->row_places[g_array_index (mover->recording->nodes, WickNode, node).frame];
  guint32 frames[WICK_MAX_JIT_INLINED + 1], n_frames = 0;

  if (place == WICK_NONE)
    return copy_node (mover, parent, node, WICK_NONE);
  for (guint32 chain = choose_chain (mover, place, time_ns); chain != WICK_NONE;
       chain = get_callers (jit, chain))
    frames[n_frames++] = get_innermost_frame (jit, chain);
  while (n_frames > 0)
    parent = copy_node (mover, parent, node, frames[--n_frames]);
  return parent;
}

static guint32
move_sample (guint32 node, gint64 time_ns, gpointer data)
{
  Mover *mover = data;
  const GArray *nodes = mover->recording->nodes;

  g_array_set_size (mover->path, 0);
  for (; node < mover->n_nodes && mover->targets[node] == WICK_NONE;
       node = g_array_index (nodes, WickNode, node).parent)
    g_array_append_val (mover->path, node);
  if (mover->path->len > 0 && nodes->len >= WICK_MAX_STACKS)
    return WICK_NONE;
  node = node < mover->n_nodes ? mover->targets[node] : node;
  for (guint i = mover->path->len; i-- > 0;)
    node = copy_at_time (mover, node, g_array_index (mover->path, guint32, i), time_ns);
  return node;
}

/* `place_varies` is indexed by place. */
static guint32
find_target (Mover *mover, guint32 node, const guint8 *place_varies)
{
  const GArray *nodes = mover->recording->nodes;
  WickNode row = g_array_index (nodes, WickNode, node);
  guint32 place = mover->row_places[row.frame];
  guint32 parent = row.parent != WICK_NONE ? mover->targets[row.parent] : WICK_NONE;

  if (place == WICK_NONE && parent == row.parent)
    return node;
  if ((row.parent != WICK_NONE && parent == WICK_NONE)
      || (place != WICK_NONE && place_varies[place]) || nodes->len >= WICK_MAX_STACKS)
    return WICK_NONE;
  return copy_at_time (mover, parent, node, G_MAXINT64);
}

static void
move_samples (Mover *mover, const guint8 *place_varies)
{
  g_autofree guint32 *targets = wick_column_new (guint32, mover->recording->nodes->len);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));

  mover->targets = targets;
  mover->n_nodes = mover->recording->nodes->len;
  mover->copies = WICK_INTERNER_INIT (2);
  mover->path = path;
  for (guint32 node = 0; node < mover->n_nodes; node++)
    targets[node] = find_target (mover, node, place_varies);
  wick_profile_builder_change_stacks (mover->recording->builder, move_sample, mover);
  wick_interner_clear (&mover->copies);
}

/* Returns the chain of the first version that has code, or WICK_NONE. */
static guint32
find_first_chain (const WickJitFrames *jit, const guint32 *first_versions, guint32 place)
{
  guint32 chain = WICK_NONE;

  for (guint32 i = first_versions[place]; i < first_versions[place + 1] && chain == WICK_NONE; i++)
    chain = g_array_index (jit->versions, Version, i).chain;
  return chain;
}

void
wick_recording_name_jit_frames (WickRecording *recording)
{
  WickJitFrames *jit = recording->jit;
  g_autofree guint32 *firsts = NULL, *row_places = NULL;
  g_autofree guint8 *place_varies = NULL;
  gboolean needs_moving = FALSE;

  if (jit == NULL)
    return;
  firsts = sort_versions (jit);
  place_varies = wick_column_new (guint8, jit->places.n_keys);
  for (guint32 place = 0; place < jit->places.n_keys; place++)
    place_varies[place] = varies (jit, firsts, place);
  row_places = wick_column_new (guint32, recording->frames->len);
  for (guint i = 0; i < recording->frames->len; i++)
    row_places[i] = WICK_NONE;
  for (guint i = 0; i < jit->uses->len; i++)
    {
      const Use *use = &g_array_index (jit->uses, Use, i);
      WickNodeFrame *row = &g_array_index (recording->frames, WickNodeFrame, use->row);
      guint32 chain = find_first_chain (jit, firsts, use->place);

      row->is_code = chain == WICK_NONE;
      if (row->is_code)
        row->address = wick_addresses_add (recording->addresses,
                                           wick_stream_get_jit_module (recording, use->stream),
                                           wick_interner_get (&jit->places, use->place)[1]);
      else
        row->frame = get_innermost_frame (jit, chain);
      if (!row->is_code && (place_varies[use->place] || get_callers (jit, chain) != WICK_NONE))
        row_places[use->row] = use->place;
      needs_moving |= row_places[use->row] != WICK_NONE;
    }
  if (needs_moving)
    move_samples (&(Mover){ recording, firsts, .row_places = row_places }, place_varies);
}
