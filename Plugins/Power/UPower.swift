import Proviso
import ProvisoDBus

/// A client of `org.freedesktop.UPower`.
struct UPower: PowerSource, Hashable {
    let daemon: RemoteObject
    /// The composite device that aggregates all batteries.
    let displayDevice: RemoteObject

    init(bus: Bus) {
        let name = "org.freedesktop.UPower"
        let service = DBusService(name, on: bus, title: "UPower", remedy: "install upower")
        daemon = service.object("/org/freedesktop/UPower", interface: name)
        displayDevice = service.object(daemon.path + "/devices/DisplayDevice", interface: name + ".Device")
    }

    func isOnBattery() async throws -> Bool { try await daemon.property("OnBattery") }

    /// `Percentage` is 0 without a battery, so `IsPresent` is read first.
    func readChargePercent() async throws -> Double? {
        try await displayDevice.readProperties { device in
            guard try device.decode("IsPresent") else { return nil }
            let charge: Double = try device.decode("Percentage")
            guard (0...1000).contains(charge) else {
                throw ProvisoError(.invalidData, "UPower reports a charge of \(charge)%")
            }
            return charge
        }
    }
}
