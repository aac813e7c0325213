extension String {
    /// The string as one POSIX shell argument, single-quoted if it is empty or contains special characters.
    package var shellQuoted: String {
        let isPlain = !isEmpty && allSatisfy { $0.isLetter || $0.isNumber || "_-+=.,:/@%".contains($0) }
        return isPlain ? self : "'" + unicodeScalars.map { $0 == "'" ? "'\\''" : String($0) }.joined() + "'"
    }
}
