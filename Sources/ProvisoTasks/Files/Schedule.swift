@_spi(Providers) import Proviso

/// Converts the value of the `every` setting to systemd and cron syntax.
package enum Schedule {
    /// Converts a duration to a calendar expression, and returns any other `text` unchanged.
    ///
    /// Durations are converted because only `OnCalendar=` timers catch up on a missed run (`Persistent=`).
    ///
    /// - Throws: A `RequestError` if the duration is invalid or has no equivalent calendar expression.
    package static func calendar(for text: String) throws(RequestError) -> String {
        // A calendar expression that starts with a digit contains ':' or '-'. A time such as 2am is not a duration.
        guard text.first?.isNumber == true, !text.contains(where: ":-".contains),
            !["am", "pm"].contains(where: text.lowercased().hasSuffix)
        else { return text }
        let duration = try Duration(parsing: text)
        let seconds = duration.components.attoseconds == 0 ? Int(duration.components.seconds) : 0
        for (unit, cycle, pattern) in [(3600, 24, "0/%:00:00"), (60, 60, "*:0/%:00"), (1, 60, "*:*:0/%")] {
            let step = seconds / unit
            if step > 0, seconds % unit == 0, step < cycle, cycle % step == 0 {
                return pattern.replacing("%", with: "\(step)")
            }
        }
        guard let name = [86_400: "daily", 7 * 86_400: "weekly"][seconds] else {
            throw RequestError(
                "every \(text.quoted) has no equivalent calendar expression; use minutes that divide an hour, hours that divide a day, 1d or 1w, or write it like 'Mon,Thu 03:00', or use daily with --if overdue:\(duration.text)"
            )
        }
        return name
    }

    /// Returns the crontab time fields for `calendar`, or a template with placeholders if it cannot be converted.
    package static func crontabFields(for calendar: String) -> String {
        let step = calendar.split(separator: "/").last?.prefix(while: \.isNumber) ?? ""
        if ["hourly", "daily", "weekly", "monthly", "yearly"].contains(calendar.lowercased()) {
            return "@" + calendar.lowercased()
        }
        return calendar.hasPrefix("*:0/")
            ? "*/\(step) * * * *" : calendar.hasPrefix("0/") ? "0 */\(step) * * *" : "MINUTE HOUR * * *"
    }
}
