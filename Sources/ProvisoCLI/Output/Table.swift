@_spi(Providers) import Proviso

/// Formats text in aligned columns.
enum Table {
    /// Returns one line for each of `rows`, with the columns aligned and control characters escaped. `color` returns
    /// the color of a cell, or `nil` for the default.
    static func format(
        _ rows: [[String]], color: (_ row: Int, _ column: Int) -> Console.Color? = { _, _ in nil }
    ) -> [String] {
        let rows = rows.map { $0.map(\.controlEscaped) }
        let widths = (0..<(rows.first?.count ?? 0)).map { column in
            rows.lazy.map { $0[column].count }.max() ?? 0
        }
        return rows.enumerated().map { row, cells in
            cells.enumerated().map { column, text in
                (color(row, column).map { Console.colorize(text, $0) } ?? text)
                    + String(repeating: " ", count: widths[column] - text.count + 2)
            }.joined().trimmed
        }
    }
}
