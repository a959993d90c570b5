/* The Waits view, the colours of waits in the tracks, and the measure `blocking`. */
#include "ui/harness.h"
#include "ui/suites.h"

#define LOCK 0x4040
#define AUDITOR 2

static guint64
to_us (guint32 ms)
{
  return FIXTURE_START_NS / 1000 + (guint64) ms * 1000;
}

static void
add_wait (FixtureRecording *recording, const char *stack, WickWaitKind kind, const char *object,
          guint32 from_ms, guint32 to_ms)
{
  WickStreamWriter *writer = &recording->writer;
  WickWireWait wait = { fixture_recording_stack (recording, stack), kind,
                        wick_stream_writer_add_string (writer, wick_bytes_of (object)),
                        .lock = kind == WICK_WAITS_FOR_LOCK ? LOCK : 0 };

  wick_stream_writer_add_wait (writer, &wait);
  wick_stream_writer_add_sample (writer,
                                 &(WickWireSample){ 1, wait.node, to_ms - from_ms, true,
                                                    (to_us (from_ms) + to_us (to_ms + 1)) / 2 });
}

static void
add_contention (FixtureRecording *recording, const char *holder, guint32 from_ms, guint32 to_ms)
{
  guint32 middle_ms = (from_ms + to_ms) / 2;

  add_wait (recording, "main;deposit", WICK_WAITS_FOR_LOCK, "ledger_lock", from_ms, to_ms);
  fixture_recording_sample (recording, AUDITOR, holder, 1, middle_ms);
  for (guint32 kind = WICK_HOLD_CONTENDED; kind <= WICK_HOLD_THROUGHOUT; kind++)
    wick_stream_writer_add_hold (&recording->writer,
                                 &(WickWireHold){ kind, LOCK, AUDITOR, 0, to_us (middle_ms), 0 });
  fixture_recording_span (recording, "request", from_ms, to_ms);
}

/* 400 ms of waiting for a lock, of which `audit` causes 300; then 200 for a file and 100 for a
 * socket. */
static WickWindow *
open_bank (void)
{
  FixtureRecording *recording = fixture_recording_new (7, 1000000);

  fixture_recording_use_wall_clock (recording);
  wick_stream_writer_add_thread (
      &recording->writer,
      &(WickThreadRecord){ AUDITOR, 8, FIXTURE_START_NS, 0, wick_bytes_of ("auditor") });
  for (guint32 at = 0; at < 400; at += 100)
    add_contention (recording, at < 300 ? "work;audit" : "work;post", at, at + 100);
  add_wait (recording, "main;save", WICK_WAITS_FOR_FILE, "/srv/<b>books</b>", 400, 600);
  add_wait (recording, "main;reply", WICK_WAITS_FOR_SOCKET, "tcp 127.0.0.1:80", 600, 700);
  for (guint32 at = 700; at < 780; at += 2)
    {
      fixture_recording_sample (recording, 1, "main;deposit", 2, at + 1);
      fixture_recording_span (recording, "request", at, at + 2);
    }
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES | WICK_STATUS_HAS_HOLDS, 84, 780);
  return ui_open_fixture_recording (recording);
}

static void
test_sorts_and_searches (void)
{
  GtkWidget *table;

  open_bank ();
  ui_key ("7");
  table = ui_widget ("Waits");
  ui_assert_above (table, "ledger_lock", "/srv/<b>books</b>");
  ui_assert_matches (ui_selected (table), "ledger_lock*57.1%*400 ms*lock");
  ui_click (ui_at (table, "Kind"));
  ui_assert_above (table, "/srv/<b>books</b>", "ledger_lock");
  ui_key ("<Control>f");
  ui_type ("socket");
  ui_wait_until (!ui_find (table, "ledger_lock", NULL));
  ui_assert_shows (ui_widget ("Waiting Stacks"), "reply ← main");
  ui_type ("s");
  ui_wait_for (NULL, "No wait matches.");
}

static void
test_follows_the_range (void)
{
  GtkWidget *timeline;

  open_bank ();
  ui_key ("7");
  timeline = ui_widget ("Timeline");
  ui_drag (ui_at_time (timeline, 450, "auditor"), ui_at_time (timeline, 550, "auditor"));
  ui_assert_lacks (ui_widget ("Waits"), "ledger_lock");
  ui_assert_matches (ui_selected (ui_widget ("Waits")), "*100.0%*file*");
}

static void
test_leads_to_the_stacks (void)
{
  WickWindow *window = open_bank ();

  ui_key ("7");
  ui_key ("Down");
  ui_assert_shows (window, "Waiting for: file /srv/<b>books</b>");
  ui_assert_lacks (window, "Holding it*");
  ui_key ("Return");
  ui_assert_matches (ui_selected (ui_widget ("Flame Graph")), "save*");
}

static void
test_leads_to_the_holder (void)
{
  WickWindow *window = open_bank ();
  GtkWidget *holders;

  ui_click (ui_at (ui_widget ("Timeline"), "main"));
  ui_key ("7");
  holders = ui_widget ("Holding Stacks");
  ui_assert_above (holders, "75.0%", "post ← work");
  ui_double_click (ui_at (holders, "audit ← work"));
  ui_assert_flame (ui_widget ("Flame Graph"), "0 All 1 work 2 audit 2 post");
  ui_assert_matches (ui_selected (ui_widget ("Flame Graph")), "audit*");
  ui_assert_shows (window, "*blocking*");
}

static void
test_colours_the_tracks (void)
{
  WickWindow *window = open_bank ();
  GtkWidget *timeline = ui_widget ("Timeline");
  GdkPoint lock = ui_at_time (timeline, 150, "main"), file = ui_at_time (timeline, 500, "main");
  GdkRectangle kind;

  ui_key ("7");
  lock.y = file.y = lock.y + 12;
  g_assert_cmphex (ui_color (lock), !=, ui_color (file));
  /* The table is the legend. */
  kind = ui_assert_shows (ui_widget ("Waits"), "file");
  g_assert_cmphex (ui_color ((GdkPoint){ kind.x - 11, ui_middle (kind).y }), ==, ui_color (file));
  ui_hover (lock);
  ui_assert_matches (ui_tooltip (window), "*Waiting for: lock ledger_lock*deposit*");
}

static void
test_explains_across_threads (void)
{
  WickWindow *window = open_bank ();

  ui_key ("w");
  ui_assert_shows (
      ui_enter_dialog (window),
      "*waited 100 ms for ledger_lock, held by thread auditor (8), which was in audit*");
}

static void
test_explains_one_span (void)
{
  WickWindow *window = open_bank ();
  GdkPoint span = ui_at_time (ui_widget ("Timeline"), 350, "main");

  span.y -= 18;
  ui_click (span);
  ui_key ("<Shift>w");
  ui_assert_shows (ui_enter_dialog (window), "This span takes*held by thread auditor*in post*");
}

static void
test_needs_wall_clock (void)
{
  WickWindow *window = ui_open_fixture ("main;work 5\n");

  ui_key ("7");
  ui_assert_shows (window, "No Waits in This File");
}

void
add_wait_tests (void)
{
  ui_add_test ("/waits/sorts-and-searches", test_sorts_and_searches);
  ui_add_test ("/waits/follows-the-range", test_follows_the_range);
  ui_add_test ("/waits/leads-to-the-stacks", test_leads_to_the_stacks);
  ui_add_test ("/waits/leads-to-the-holder", test_leads_to_the_holder);
  ui_add_test ("/waits/colours-the-tracks", test_colours_the_tracks);
  ui_add_test ("/waits/explains-across-threads", test_explains_across_threads);
  ui_add_test ("/waits/explains-one-span", test_explains_one_span);
  ui_add_test ("/waits/needs-wall-clock", test_needs_wall_clock);
}
