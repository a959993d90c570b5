#include "core/util/locations.h"
#include "ui/app/application.h"

int
main (int argc, char **argv)
{
  wick_init_locale ();
  g_set_application_name ("Wick");

  g_autoptr (WickApplication) application = wick_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
