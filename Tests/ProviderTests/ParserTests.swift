import FoundationEssentials
import Glibc
@_spi(Providers) import Proviso
import ProvisoLocal
import TestSupport
import Testing

@testable import ProvisoNetwork

struct ParserTests {
    @Test(arguments: [
        (" Example.ORG\r\n", "example.org:443"), ("10.0.0.1:22", "10.0.0.1:22"), ("::1", "[::1]:443"),
        ("[::1]:22", "[::1]:22"), ("fe80::1%eth0", "[fe80::1%eth0]:443"),
        ("HTTP://user:secret@host/a?b", "host:80"), ("sftp://nas", "nas:22"), ("foo://nas:9", "nas:9"),
        ("me@host:/backup", "host:22"), ("sftp:me@host:/srv", "host:22"), ("host:~/a", "host:22"),
        ("git@host:me/a.git", "host:22"), ("me@host", "host:22"), ("me@host:2222", "host:2222"),
        ("me@[::1]:/a", "[::1]:22"), ("sftp://me@host:2222//srv", "host:2222"), ("host::module", "host:873"),
        ("//nas/share", "nas:445"), ("rest:http://host:8000/a", "host:8000"), ("s3:host/bucket", "host:443"),
        ("host:8000/a", "host:8000"), ("rest:80", "rest:80"),
    ])
    func parsesEndpoints(text: String, endpoint: String) throws {
        #expect(try Endpoint(parsing: text).description == endpoint)
    }

    @Test(arguments: [
        "", "a b", "host:0", "host:65536", "host:ssh", "foo://host", "https://", "host:99999999999999999999",
        "a\0b",
    ])
    func rejectsInvalidEndpoints(text: String) {
        #expect(throws: RequestError.self) { try Endpoint(parsing: text) }
    }

    @Test(arguments: [
        ("22:00-06:00", "22:00-06:00"), (" 9 – 17.30 ", "09:00-17:30"), ("12AM-12:15pm", "00:00-12:15"),
        ("0:00-24:00", "00:00-24:00"), ("mon - FRIDAY", "Mon-Fri"), ("Tues,thurs", "Tue,Thu"),
        ("Sat, Sun 9am-5pm", "Sat,Sun 09:00-17:00"), ("fri..mon", "Mon,Fri-Sun"),
        ("Weekdays 22:00-06:00", "Mon-Fri 22:00-06:00"), ("weekend", "Sat,Sun"),
    ])
    func parsesTimeWindows(text: String, window: String) throws {
        #expect(try TimeWindow(parsing: text).description == window)
    }

    @Test(arguments: [
        "", "22:00", "25:00-1:00", "1:60-2:00", "9-5pm", "9-5", "9:00-5:30", "8:00-8:00", "13pm-2pm",
        "1:5-2:00", "+1-2", "Funday", "Mon-Tue-Wed", "Mon 9", "9:00-17:00 Mon",
    ])
    func rejectsInvalidTimeWindows(text: String) {
        #expect(throws: RequestError.self) { try TimeWindow(parsing: text) }
    }

    @Test(arguments: [(21, 59, false), (22, 0, true), (0, 0, true), (5, 59, true), (6, 0, false)])
    func windowCrossesMidnight(hour: Int32, minute: Int32, isInside: Bool) throws {
        let date = makeLocalDate(day: 15, hour: hour, minute: minute)
        #expect(try TimeWindow(parsing: "22:00-06:00").contains(date) == isInside)
        #expect(try TimeWindow(parsing: "06:00-22:00").contains(date) != isInside)
    }

    /// The 15th of January 2027 is a Friday.
    @Test(arguments: [(15, 1, false), (15, 23, true), (16, 1, true), (16, 23, false), (22, 23, true)])
    func overnightWindowBelongsToItsStartDay(day: Int32, hour: Int32, isInside: Bool) throws {
        let date = makeLocalDate(day: day, hour: hour, minute: 0)
        #expect(try TimeWindow(parsing: "Fri 22:00-06:00").contains(date) == isInside)
    }

    @Test func randomInputRoundTripsOrThrows() throws {
        let windowTokens = ["1", "12", "24", ":00", ":30", "-", "-", "am", "pm", "Mon", "Sun", ","]
        let endpointTokens = ["a", "ssh://", "[", "]", "::1", ":", "22", "@", "%", "/", "."]
        var random = SeededGenerator(seed: 1)
        for _ in 0..<SeededGenerator.scaledCaseCount(5000) {
            if let window = try? TimeWindow(parsing: random.randomText(from: windowTokens)) {
                #expect(try TimeWindow(parsing: window.description) == window)
            }
            if let endpoint = try? Endpoint(parsing: random.randomText(from: endpointTokens)) {
                #expect(try Endpoint(parsing: endpoint.description) == endpoint)
            }
        }
    }

    /// Returns the given local time in January 2027.
    private func makeLocalDate(day: Int32, hour: Int32, minute: Int32) -> Date {
        var localTime = tm()
        localTime.tm_year = 127
        localTime.tm_mday = day
        localTime.tm_hour = hour
        localTime.tm_min = minute
        localTime.tm_isdst = -1
        return Date(timeIntervalSince1970: Double(mktime(&localTime)))
    }
}
