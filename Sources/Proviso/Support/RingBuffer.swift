/// A growable FIFO ring buffer with amortized O(1) append, pop and removal by position.
///
/// A position is a logical index that stays valid until its element is removed or the buffer is compacted.
///
/// It manages its own memory, because every operation passes through several of these buffers. An `Array` would check
/// uniqueness on each mutation, and deinitialize its empty slots one by one.
package struct RingBuffer<Element>: ~Copyable {
    /// The capacity is 0 or a power of two. Only positions in `head..<tail` are initialized. Removal from the middle
    /// leaves a `nil` tombstone, but the first and last positions always contain an element.
    private var storage: UnsafeMutableBufferPointer<Element?> = .init(start: nil, count: 0)
    private var head: Int = 0
    private var tail: Int = 0
    package private(set) var count: Int = 0

    package init() {}

    deinit {
        for position in head..<tail { storage.deinitializeElement(at: index(position)) }
        storage.deallocate()
    }

    package var isEmpty: Bool { head == tail }
    package var elements: [Element] { (head..<tail).compactMap { storage[index($0)] } }
    package var first: Element? { isEmpty ? nil : storage[index(head)] }

    /// Appends `element` and returns its position, for `remove(at:)`.
    @discardableResult
    package mutating func append(_ element: consuming Element) -> Int {
        if tail - head == storage.count { resize(to: max(4, 2 * storage.count)) }
        storage.initializeElement(at: index(tail), to: element)
        tail += 1
        count += 1
        return tail - 1
    }

    package mutating func popFirst() -> Element? { isEmpty ? nil : remove(at: head) }

    /// Removes and returns the element at `position`, or returns `nil` if there is none.
    @discardableResult
    package mutating func remove(at position: Int) -> Element? {
        guard head <= position, position < tail, let element = storage[index(position)].take() else {
            return nil
        }
        count -= 1
        if position == head { head += 1 }
        if count < tail - head { trimTombstones() }
        if count == 0, storage.count > 1024 { resize(to: 4) }
        return element
    }

    /// Removes the tombstones if they far outnumber the elements, and calls `updatePosition` with each element and its
    /// new position. Otherwise tombstones behind a long-lived first element would grow the buffer without bound.
    @inline(__always)
    package mutating func compactIfSparse(_ updatePosition: (Element, Int) -> Void) {
        guard tail - head > 4 * count + 64 else { return }
        let remaining = elements
        self = RingBuffer()
        for element in remaining { updatePosition(element, append(element)) }
    }

    private func index(_ position: Int) -> Int { position & (storage.count &- 1) }

    private mutating func trimTombstones() {
        while !isEmpty, storage[index(head)] == nil { head += 1 }
        while !isEmpty, storage[index(tail - 1)] == nil { tail -= 1 }
    }

    private mutating func resize(to capacity: Int) {
        let oldStorage = exchange(&storage, with: .allocate(capacity: capacity))
        for position in head..<tail {
            storage.initializeElement(
                at: index(position), to: oldStorage.moveElement(from: position & (oldStorage.count - 1)))
        }
        oldStorage.deallocate()
    }
}
