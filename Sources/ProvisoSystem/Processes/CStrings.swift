import Glibc

/// A null-terminated array of C strings, for `argv` or `envp`. The pointers are valid for the lifetime of this object.
final class CStrings {
    let vector: UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>
    private let count: Int

    init(_ strings: [[UInt8]]) {
        count = strings.count
        vector = .allocate(capacity: count + 1)
        vector.initialize(from: strings.map { strdup(RawPath($0).cString) } + [nil], count: count + 1)
    }

    convenience init(_ strings: [String]) { self.init(strings.map { Array($0.utf8) }) }

    deinit {
        for index in 0..<count { free(vector[index]) }
        vector.deallocate()
    }
}
