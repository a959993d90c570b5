#include "config.h"

#include "ui/model/settings.h"

#include "core/util/locations.h"

GSettings *
wick_get_settings (void)
{
  static GSettings *settings;

  if (settings == NULL)
    {
      g_autofree char *folder = wick_locate (WICK_LOCATION_SCHEMAS);
      GSettingsSchemaSource *system = g_settings_schema_source_get_default ();
      GSettingsSchemaSource *own =
          g_settings_schema_source_new_from_directory (folder, system, FALSE, NULL);
      g_autoptr (GSettingsSchema) schema =
          g_settings_schema_source_lookup (own != NULL ? own : system, WICK_APP_ID, TRUE);

      if (schema == NULL)
        g_error ("The schema %s is missing; run glib-compile-schemas %s", WICK_APP_ID, folder);
      settings = g_settings_new_full (schema, NULL, NULL);
      g_clear_pointer (&own, g_settings_schema_source_unref);
    }
  return settings;
}

WickFlameOptions
wick_settings_get_flame_options (void)
{
  return (WickFlameOptions){
    .flipped = g_settings_get_boolean (wick_get_settings (), "root-at-bottom"),
    .heaviest_first = g_settings_get_boolean (wick_get_settings (), "heaviest-first"),
  };
}
