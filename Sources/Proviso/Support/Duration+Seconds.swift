extension Duration {
    package var seconds: Double { Double(attoseconds) / 1e18 }
}
