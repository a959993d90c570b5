#include "render/fit-name.h"
#include "render/frame-style.h"
#include "suites.h"
#include "support/fixture.h"

static void
test_narrow_names_keep_their_end (void)
{
  static const struct
  {
    const char *name;
    int room;
    const char *fitted;
  } cases[] = {
    { "sim::Grid<…>::fill", 18, "sim::Grid<…>::fill" },
    { "sim::Grid<…>::fill", 17, "…Grid<…>::fill" },
    { "sim::Grid<…>::fill", 5, "…fill" },
    { "sim::Grid<…>::fill", 3, "fill" },
    { "<a::B as c::D>::next", 10, "…next" },
    { "main::{lambda#1}::operator()", 12, "main::{lambda#1}::operator()" },
    { "sim::Cell::operator<", 18, "…Cell::operator<" },
    { "libsqlite3.so.0+0x4a2f0", 12, "…+0x4a2f0" },
    { "grid.cc:21 → std::sort", 20, "grid.cc:21 → …sort" },
    { "plain_name", 3, "plain_name" },
    { "odd::", 1, "odd::" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *fitted = wick_fit_name (cases[i].name, cases[i].room);

      g_assert_cmpstr (fitted, ==, cases[i].fitted);
    }
}

static void
test_stays_in_its_box (void)
{
  static const char *const texts[] = { "a::rather<…>::long_name::WWWWWWWW", "\xff<b>bad\n",
                                       "名前::関数関数関数" };
  cairo_surface_t *surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, 400, 20);
  WickPalette palette;

  wick_palette_init (&palette, FALSE);

  g_autoptr (WickPainter) painter = wick_painter_new (NULL, &palette, 1);

  wick_painter_begin (painter, surface);
  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    for (int width = 0; width < 300; width++)
      {
        double drawn_px = wick_painter_text (painter, (WickRect){ 0, 0, width, 20 }, texts[i],
                                             WICK_TEXT_NAME, palette.text);

        g_assert_cmpfloat (drawn_px, <=, width + 1);
        g_assert_true (drawn_px > 0 || width < 40);
      }
  wick_painter_end (painter);
  cairo_surface_destroy (surface);
}

static void
assert_readable (WickColor text, WickColor fill)
{
  g_assert_cmpfloat (wick_color_contrast (text, fill), >=, 4.5);
}

static void
test_contrast_is_enough_in_both_themes (void)
{
  g_autoptr (WickProfile) profile = fixture_profile ("main;#label;libm.so.6!sin;libc.so.6!read 1");
  g_autofree guint8 *matches = g_malloc0 (profile->n_functions);

  for (guint32 function = 0; function < profile->n_functions; function += 2)
    matches[function] = TRUE;
  /* By WCAG's formula, this grey just fails on white. */
  g_assert_cmpfloat_with_epsilon (
      wick_color_contrast (wick_color_from_rgb (0x777777), wick_color_from_rgb (0xffffff)), 4.48,
      0.01);
  for (int dark = 0; dark < 2; dark++)
    {
      WickPalette palette;

      wick_palette_init (&palette, dark);
      assert_readable (wick_palette_dim_text (&palette), palette.background);
      assert_readable (wick_palette_dim_text (&palette),
                       wick_color_mix (palette.background, palette.accent, 0.2));
      assert_readable (palette.accent, wick_palette_tint (&palette, 0.04));
      for (WickHue hue = 0; hue <= WICK_HUE_LABEL; hue++)
        for (int name = 1; name < 256; name++)
          assert_readable (palette.text,
                           wick_palette_shade (&palette, hue, (char[]){ (char) name, '\0' }));
      for (guint32 function = 0; function < profile->n_functions; function++)
        {
          WickFrameStyle style = wick_frame_style (&palette, profile, function, TRUE, matches);

          assert_readable (wick_color_readable_on (style.fill, palette.text), style.fill);
        }
    }
}

void
add_text_tests (void)
{
  g_test_add_func ("/text/narrow-names-keep-their-end", test_narrow_names_keep_their_end);
  g_test_add_func ("/text/stays-in-its-box", test_stays_in_its_box);
  g_test_add_func ("/text/contrast-is-enough-in-both-themes",
                   test_contrast_is_enough_in_both_themes);
}
