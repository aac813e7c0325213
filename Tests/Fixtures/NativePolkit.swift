import Proviso
import ProvisoPluginKit
import ProvisoPolkit

/// The entry point that Proviso calls when it loads this module.
@_cdecl("proviso_plugin_entry")
public func entry() -> PluginTable { exportPlugin(.polkit) }
