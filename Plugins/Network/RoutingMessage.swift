import CLinux

/// The rtnetlink(7) message format. A body is a fixed-size family header, such as `ifinfomsg`, followed by attributes.
enum RoutingMessage {
    /// The `nlattr` attributes that follow a family header or are nested in another attribute, by type.
    struct Attributes {
        private var values: [Int: ArraySlice<UInt8>] = [:]

        init(_ bytes: ArraySlice<UInt8>) {
            for (header, body) in bytes.records(length: \nlattr.nla_len) {
                values[Int(header.nla_type & ~UInt16(NLA_F_NESTED | NLA_F_NET_BYTEORDER))] = body
            }
        }

        subscript(type: some BinaryInteger) -> ArraySlice<UInt8>? { values[Int(type)] }

        func integer<Number: FixedWidthInteger & BitwiseCopyable>(_ type: some BinaryInteger) -> Number? {
            self[type]?.load(as: Number.self)
        }

        func string(_ type: some BinaryInteger) -> String? {
            self[type].map { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
        }

        func nested(_ type: some BinaryInteger) -> Attributes { Attributes(self[type] ?? []) }
    }

    /// Encodes a request for one object or, if `isDump` is true, for all. No padding is added, so the length of the
    /// value of `attribute` must be a multiple of 4.
    static func encodeRequest(
        _ type: UInt16, isDump: Bool, _ familyHeader: some BitwiseCopyable,
        attribute: (UInt16, [UInt8])? = nil
    ) -> [UInt8] {
        var body = encodeBytes(of: familyHeader)
        if let (attributeType, value) = attribute {
            let length = UInt16(MemoryLayout<nlattr>.size + value.count)
            body += encodeBytes(of: nlattr(nla_len: length, nla_type: attributeType)) + value
        }
        var header = nlmsghdr()
        header.nlmsg_len = UInt32(MemoryLayout<nlmsghdr>.size + body.count)
        header.nlmsg_type = type
        header.nlmsg_flags = UInt16(NLM_F_REQUEST | (isDump ? NLM_F_DUMP : 0))
        return encodeBytes(of: header) + body
    }
}

extension ArraySlice<UInt8> {
    /// Decodes an integer or a C struct from the first bytes. Returns a zeroed value if the slice is too short.
    func load<Value: BitwiseCopyable>(as type: Value.Type) -> Value {
        let size = MemoryLayout<Value>.size
        let bytes = count < size ? ArraySlice(repeating: 0, count: size) : self
        return bytes.withUnsafeBytes { $0.loadUnaligned(as: type) }
    }

    /// Splits records that are aligned to `NLMSG_ALIGNTO`. `length` returns a record's size, including its header.
    func records<Header: BitwiseCopyable>(length: (Header) -> some BinaryInteger)
        -> [(header: Header, body: ArraySlice<UInt8>)]
    {
        let headerSize = MemoryLayout<Header>.size
        let alignment = Int(NLMSG_ALIGNTO)
        var records: [(header: Header, body: ArraySlice<UInt8>)] = []
        var rest = self
        while case let header = rest.load(as: Header.self), case let size = Int(length(header)),
            size >= headerSize, size <= rest.count
        {
            records.append((header, rest.prefix(size).dropFirst(headerSize)))
            rest = rest.dropFirst((size + alignment - 1) / alignment * alignment)
        }
        return records
    }
}

/// Returns the in-memory representation of an integer or a C struct.
func encodeBytes(of value: some BitwiseCopyable) -> [UInt8] { withUnsafeBytes(of: value, Array.init) }
