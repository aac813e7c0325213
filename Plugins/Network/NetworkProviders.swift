@_spi(Providers) import Proviso

extension ConditionProvider where Self == BlockProvider {
    /// Provides `online`.
    public static var online: BlockProvider {
        BlockProvider(
            name: "online",
            help: "Holds when a working link has a route to the internet, and no captive portal is known.",
            opposites: ["offline", "disconnected"], traits: [.readsPublicState, .transient]
        ) { _ in OnlineCondition() }
    }

    /// Provides `metered`.
    public static var metered: BlockProvider {
        BlockProvider(
            name: "metered",
            help: "Holds when internet traffic leaves over a link that is metered, or guessed to be. "
                + "Offline, neither it nor its negation holds.", traits: [.readsPublicState, .transient]
        ) { _ in MeteredCondition() }
    }

    /// Provides `link:wifi|wired|vpn`.
    public static var link: BlockProvider {
        BlockProvider(
            name: "link",
            help: "Holds when internet traffic leaves over that kind of link. With vpn, all of it must.",
            taking: .argument("wifi|wired|vpn"), traits: [.readsPublicState, .transient]
        ) { LinkCondition($0) }
    }

    /// Provides `connection:NAME`.
    public static var connection: BlockProvider {
        BlockProvider(
            name: "connection",
            help: "Holds when the NetworkManager profile or Wi-Fi network of that name is up.",
            taking: .argument("NAME"), traits: [.readsPublicState, .transient]
        ) { ConnectionCondition($0) }
    }

    /// Provides `reachable:HOST[:PORT]`.
    public static var reachable: BlockProvider {
        BlockProvider(
            name: "reachable",
            help:
                "Holds when a TCP connection succeeds. The default port is 443. It also takes a URL, or USER@HOST:PATH for port 22.",
            taking: .argument("HOST[:PORT]"),
            .option(
                "via", "the kind of link that the connection must go over",
                as: ReachabilityCondition.Link.self),
            .option("timeout", "how long an attempt may take", default: .seconds(5)),
            .option("interval", "how often to try while waiting or watching", default: .seconds(5)),
            traits: [.transient]
        ) { try ReachabilityCondition($0, via: $1, timeLimit: $2, pollInterval: $3) }
    }
}

extension ReachabilityCondition.Link: ParameterValue {}

extension LinkCondition.Kind: ParameterValue {
    /// Parses a link kind or a synonym of one, such as "wlan" or "ethernet".
    public init(parameter text: String) throws {
        let synonyms = ["wi-fi": "wifi", "wlan": "wifi", "wireless": "wifi", "ethernet": "wired"]
        let token = text.trimmed.lowercased()
        guard let kind = Self(rawValue: synonyms[token] ?? token) else {
            let hint = token.suggestion(from: Self.choices)
            throw RequestError("\(token.quoted) is not a kind of link\(hint); use wifi, wired or vpn")
        }
        self = kind
    }
}
