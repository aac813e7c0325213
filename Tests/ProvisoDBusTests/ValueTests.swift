import Glibc
import Proviso
import ProvisoDBus
@_spi(Providers) import ProvisoSystem
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(5)))
struct ValueTests {
    private typealias Echo = ([DBusValue]) async throws -> [DBusValue]

    /// Runs `body` with a function that round-trips values through a private bus.
    private func withEcho(_ body: (Echo, DBusConnection) async throws -> Void) async throws {
        try await withPrivateBus { address, _ in
            let connection = try Bus(address: address).connection()
            let calls = try connection.calls(to: "/echo")
            let name = try await connection.uniqueName
            let server = Task {
                for await call in calls { connection.answer(call, with: .success(call.arguments)) }
            }
            defer { server.cancel() }
            let echo: Echo = {
                try await connection.call(.call("Echo", of: "org.example.Echo", at: "/echo", on: name, $0))
            }
            try await body(echo, connection)
        }
    }

    @Test func validValuesRoundTripAndInvalidValuesThrow() async throws {
        try await withEcho { echo, connection in
            var random = SeededGenerator(seed: 1)
            for _ in 0..<SeededGenerator.scaledCaseCount(1000) {
                let validValues = (0..<random.randomInteger(in: 0...3)).map { _ in
                    random.makeValue(depth: 0, isValid: true)
                }
                let echoed = try await echo(validValues)
                #expect(echoed == validValues)
                let uncheckedValues = [random.makeValue(depth: 0, isValid: false)]
                do {
                    let echoed = try await echo(uncheckedValues)
                    #expect(echoed == uncheckedValues)
                } catch let error as DBusError {
                    #expect(error.name == .invalidArguments)
                }
            }
            #expect(connection.isOpen)
        }
    }

    @Test func fileDescriptorRoundTrips() async throws {
        try await withEcho { echo, _ in
            let (reader, writer) = try FileDescriptor.pipe()
            guard case .descriptor(let copy) = try await echo([.descriptor(writer)]).first else {
                throw TestError()
            }
            try copy.write([7])
            #expect(try await reader.read() == [7])
        }
    }

    @Test func invalidMessageThrowsWithoutAbortOrDisconnect() async throws {
        try await withEcho { echo, connection in
            let deeplyNested = (0..<100).reduce(DBusValue.byte(0)) { inner, _ in .variant(inner) }
            let null = DBusValue.descriptor(try FileDescriptor(opening: "/dev/null", flags: O_RDONLY))
            let values: [[DBusValue]] = [
                [.string("a\0b")], [.structure([])], [deeplyNested],
                [.descriptor(FileDescriptor(owning: -1))],
                Array(repeating: null, count: 17), [.string(String(repeating: "x", count: 17 << 20))],
                Array(repeating: .byte(0), count: 256), [.array(of: "ss", [])],
            ]
            for arguments in values { await #expect(throws: DBusError.self) { try await echo(arguments) } }
            let messages: [DBusMessage] = [
                .call("a b", of: "a.b", at: "/", on: "a.b"), .call("A", of: "a", at: "/", on: "a.b"),
                .call("A", of: "a.b", at: "x", on: "a.b"), .call("A", of: "a.b", at: "/", on: ""),
                .signal("Disconnected", of: "org.freedesktop.DBus.Local", at: "/"),
            ]
            for message in messages { #expect(throws: DBusError.self) { try connection.send(message) } }
            await #expect(throws: DBusError.self) {
                try await connection.events(from: "a.b", interface: "a.b',x='")
            }
            #expect(try await echo([.string(String(repeating: "x", count: 4 << 20))]).count == 1)
        }
    }
}

extension SeededGenerator {
    /// Returns a random value. If `isValid` is false, it may violate the D-Bus specification.
    fileprivate mutating func makeValue(depth: Int, isValid: Bool) -> DBusValue {
        let text =
            isValid
            ? randomElement(of: ["", "é<&>", "\u{FFFF}🙂"])
            : randomText(from: ["/", "a", "{", "}", "(", ")", "s", "v"])
        switch randomInteger(in: 0...(depth < 4 ? 16 : 11)) {
        case 0: return .byte(.random(in: 0 ... .max, using: &self))
        case 1: return .bool(randomBool(percentTrue: 50))
        case 2: return .int16(randomElement(of: [.min, -1, .max]))
        case 3: return .uint16(randomElement(of: [0, .max]))
        case 4: return .int32(randomElement(of: [.min, -1, .max]))
        case 5: return .uint32(randomElement(of: [0, .max]))
        case 6: return .int64(randomElement(of: [.min, -1, .max]))
        case 7: return .uint64(next())
        case 8: return .double(randomElement(of: [0, -1.5, .infinity, .leastNonzeroMagnitude]))
        case 9: return .string(text)
        case 10: return .objectPath(isValid ? randomElement(of: ["/", "/a/b_1"]) : text)
        case 11: return .signature(isValid ? randomElement(of: ["", "a{sv}i"]) : text)
        case 12: return .variant(makeValue(depth: depth + 1, isValid: isValid))
        case 13:
            let fieldCount = randomInteger(in: (isValid ? 1 : 0)...3)
            return .structure((0..<fieldCount).map { _ in makeValue(depth: depth + 1, isValid: isValid) })
        case 14 where !isValid:
            return .entry(key: makeValue(depth: depth + 1, isValid: false), value: .byte(0))
        case 15: return .properties(["key": makeValue(depth: depth + 1, isValid: isValid)])
        default:
            let element = makeValue(depth: depth + 1, isValid: isValid)
            return .array(
                of: isValid || randomBool(percentTrue: 70) ? element.typeSignature : text,
                Array(repeating: element, count: randomInteger(in: 0...3)))
        }
    }
}
