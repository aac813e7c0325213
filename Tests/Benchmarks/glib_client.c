// glib_client bus|polkit COUNT   Prints the mean duration in microseconds of COUNT calls with GDBus or libpolkit-gobject.
#include <polkit/polkit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int count = atoi(argv[2]);
    GDBusConnection *bus = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, NULL);
    PolkitAuthority *authority = polkit_authority_get_sync(NULL, NULL);
    PolkitSubject *subject = polkit_system_bus_name_new(g_dbus_connection_get_unique_name(bus));
    gint64 start = g_get_monotonic_time();
    for (int index = 0; index < count; index++) {
        if (strcmp(argv[1], "bus") == 0) {
            GVariant *reply = g_dbus_connection_call_sync(bus, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                                                          "org.freedesktop.DBus", "GetId", NULL, NULL, 0, -1, NULL, NULL);
            if (!reply) return 1;
            g_variant_unref(reply);
        } else {
            PolkitAuthorizationResult *result =
                polkit_authority_check_authorization_sync(authority, subject, "org.example.test.yes", NULL, 0, NULL, NULL);
            if (!result || !polkit_authorization_result_get_is_authorized(result)) return 1;
            g_object_unref(result);
        }
    }
    printf("%f", (double)(g_get_monotonic_time() - start) / count);
    return 0;
}
