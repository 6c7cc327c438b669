//! Times and lengths of time, as people write them.

use std::time::{Duration, SystemTime};

use jiff::{Span, SpanRelativeTo, Timestamp};

/// The time since 1970.
pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Milliseconds since 1970, in RFC 3339.
pub(crate) fn show(time_ms: u64) -> String {
    let time = time_ms.try_into().ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
    format!("{:.3}", time.unwrap_or(Timestamp::MAX))
}

/// A length such as `90s`, `2h30m` or `30 days`.
pub(crate) fn parse_length(text: &str) -> Result<Duration, String> {
    let span = text.trim().to_lowercase().parse::<Span>();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let wrong = |_| format!("{text:?} isn't a length of time, such as 90s, 2h30m or 30d");
    length.map(|length| length.unsigned_abs()).map_err(wrong)
}

/// A time in RFC 3339, or a length of time before now, as milliseconds since 1970.
pub(crate) fn parse_moment(text: &str) -> Result<u64, String> {
    if let Ok(time) = text.trim().parse::<Timestamp>() {
        return Ok(time.as_millisecond().max(0) as u64);
    }
    let ago = parse_length(text).map_err(|_| {
        format!(
            "{text:?} is neither a time with its zone, such as 2027-01-02T15:04:05Z, nor how long \
             ago, such as 2h30m"
        )
    })?;
    Ok(now().saturating_sub(ago).as_millis() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_lengths_are_read_as_people_write_them() {
        for (text, seconds) in
            [("90s", 90), (" 2H30M ", 9000), ("30 days", 2_592_000), ("1w ago", 604_800)]
        {
            assert_eq!(parse_length(text), Ok(Duration::from_secs(seconds)));
        }
        assert_eq!(parse_moment("1970-01-01 02:00:01+02:00"), Ok(1000));
        assert_eq!(parse_moment(&show(1_800_000_000_123)), Ok(1_800_000_000_123));
        assert!(parse_length("30").is_err() && parse_moment("2027-01-02T15:04:05").is_err());
    }
}
