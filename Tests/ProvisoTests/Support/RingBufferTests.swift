import Proviso
import TestSupport
import Testing

/// Tests the ordering, removal by position and memory management of `RingBuffer`.
struct RingBufferTests {
    /// An element that stores its position in the buffer.
    private final class Element {
        let number: Int
        var position: Int = 0

        init(_ number: Int) { self.number = number }
    }

    /// The buffer first grows past 1024 slots, above which it shrinks its storage when empty, and then drains.
    @Test(arguments: 0..<SeededGenerator.scaledCaseCount(4))
    func matchesArrayModelUnderRandomAppendsAndRemovals(seed: Int) {
        var random = SeededGenerator(seed: seed)
        var buffer = RingBuffer<Element>()
        var expected: [Element] = []
        for step in 0..<8000 {
            if expected.isEmpty || random.randomBool(percentTrue: step < 3000 ? 80 : 25) {
                let element = Element(step)
                buffer.compactIfSparse { $0.position = $1 }
                element.position = buffer.append(element)
                expected.append(element)
            } else if random.randomBool(percentTrue: seed % 2 * 50) {
                let popped = buffer.popFirst()
                #expect(popped === expected.removeFirst())
            } else {
                let element = expected.remove(
                    at: random.randomInteger(in: min(1, expected.count - 1)...expected.count - 1))
                let removed = buffer.remove(at: element.position)
                #expect(removed === element)
            }
            guard step % 100 == 0 else { continue }
            let numbers = buffer.elements.map(\.number)
            let count = buffer.count
            #expect(numbers == expected.map(\.number) && count == expected.count)
        }
    }

    @Test func removingUnoccupiedPositionReturnsNil() {
        var buffer = RingBuffer<Int>()
        let fromEmpty = buffer.remove(at: 0)
        let positions = (0..<3).map { buffer.append($0) }
        let removed = [positions[1], positions[1], positions[0], positions[0], 99].map {
            buffer.remove(at: $0)
        }
        let remaining = buffer.elements
        #expect(fromEmpty == nil)
        #expect(removed == [1, nil, 0, nil, nil])
        #expect(remaining == [2])
    }

    @Test func deinitReleasesElements() {
        weak var weakElement: Element?
        do {
            var buffer = RingBuffer<Element>()
            for number in 0..<10 { buffer.append(Element(number)) }
            buffer.remove(at: 5)
            weakElement = buffer.elements.last
            #expect(weakElement?.number == 9)
            _ = consume buffer
        }
        #expect(weakElement == nil)
    }
}
