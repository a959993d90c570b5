#include "support/loopback.h"

guint16
listen_on_loopback (GSocketListener *listener)
{
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) address = NULL;

  g_assert_true (g_socket_listener_add_address (listener, any_port, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &address, NULL));
  return g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (address));
}

void
start_debuginfod (GSocketListener *listener, const char *cache_folder)
{
  g_autofree char *url = g_strdup_printf ("http://127.0.0.1:%u", listen_on_loopback (listener));

  g_setenv ("DEBUGINFOD_URLS", url, TRUE);
  g_setenv ("DEBUGINFOD_CACHE_PATH", cache_folder, TRUE);
  g_setenv ("no_proxy", "127.0.0.1", TRUE);
}

void
stop_debuginfod (void)
{
  g_setenv ("DEBUGINFOD_URLS", "", TRUE);
}

void
answer_with_file (GSocketConnection *connection, const char *path)
{
  GOutputStream *out = g_io_stream_get_output_stream (G_IO_STREAM (connection));
  g_autofree char *contents = NULL;
  gsize size;

  g_assert_true (g_file_get_contents (path, &contents, &size, NULL));
  g_output_stream_printf (out, NULL, NULL, NULL, "HTTP/1.0 200 OK\r\nContent-Length: %zu\r\n\r\n",
                          size);
  g_output_stream_write_all (out, contents, size, NULL, NULL, NULL);
}
