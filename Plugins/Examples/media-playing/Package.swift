// swift-tools-version: 6.2
//
//     swift build -c release -Xswiftc -static-stdlib
//     install -D -s .build/release/libplugin.so ~/.local/share/proviso/plugins/media-playing.so
import PackageDescription

let package: Package = Package(
    name: "media-playing",
    products: [.library(name: "plugin", type: .dynamic, targets: ["MediaPlaying"])],
    dependencies: [.package(name: "Proviso", path: "../../..")],
    targets: [
        .target(
            name: "MediaPlaying",
            dependencies: ["Proviso", "ProvisoDBus", "ProvisoPluginKit"].map {
                .product(name: $0, package: "Proviso")
            })
    ]
)
