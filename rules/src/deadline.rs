//! A day or a moment in the configuration, in any spelling that cannot be misread.

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Deadline {
    /// The end of this day, in UTC.
    Day(Date),
    Moment(Timestamp),
}

impl Deadline {
    pub fn has_passed_at(self, time: Timestamp) -> bool {
        match self {
            Deadline::Day(day) => Offset::UTC.to_datetime(time).date() > day,
            Deadline::Moment(moment) => time >= moment,
        }
    }
}

/// The year must come first, since `03/04/2027` is another day in another country.
fn day(text: &str) -> Option<Date> {
    text.get(..4)?.parse::<u16>().ok()?;
    text.parse().or_else(|_| Date::strptime("%Y-%m-%d", text.replace(['/', '.'], "-"))).ok()
}

/// A time with no offset is in UTC.
fn moment(day: Date, time: &str) -> Option<Timestamp> {
    let time = time.replace(' ', "").replace("UTC", "");
    let zero = if time.find(':')? == 1 { "0" } else { "" };
    let text = format!("{day}T{zero}{time}");
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}

impl TryFrom<String> for Deadline {
    type Error = String;

    fn try_from(text: String) -> Result<Deadline, String> {
        let deadline = match text.trim().split_once(['T', 't', ' ']) {
            None => day(text.trim()).map(Deadline::Day),
            Some((date, time)) => day(date).and_then(|day| moment(day, time)).map(Deadline::Moment),
        };
        deadline.ok_or_else(|| {
            format!(
                "`{text}` is not a day such as 2027-03-31, or a time such as 2027-03-31 18:00 (UTC) or \
                 2027-03-31T18:00+02:00"
            )
        })
    }
}

impl fmt::Display for Deadline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Deadline::Day(day) => day.fmt(formatter),
            Deadline::Moment(moment) => moment.fmt(formatter),
        }
    }
}

impl JsonSchema for Deadline {
    fn schema_name() -> Cow<'static, str> {
        "DayOrTime".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^[0-9]{4}"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        Deadline::try_from(text.to_owned()).map(|deadline| deadline.to_string())
    }

    #[test]
    fn spellings_that_mean_one_thing_are_read() {
        for text in ["2027-03-04", "2027/03/04", "2027.3.4", "2027-3-4", "20270304", " 2027-03-04 "] {
            assert_eq!(read(text).as_deref(), Ok("2027-03-04"), "{text}");
        }
        for time in ["T09:30:00Z", " 9:30", " 09:30 UTC", "T11:30+02:00", " 04:30:00 -0500", "t09:30:00.000z"] {
            assert_eq!(read(&format!("2027-03-04{time}")).as_deref(), Ok("2027-03-04T09:30:00Z"), "{time}");
        }
    }

    #[test]
    fn any_other_is_refused_with_the_form_wanted() {
        let others = ["03/04/2027", "27-03-04", "4 March 2027", "18:00", "2027-02-30", "2027-03-04 6:00 PM", "2h", ""];
        for text in others.into_iter().chain(["2027-03-04 18:00 CET", "2027-03-04 25:00", "1803859200"]) {
            assert!(read(text).is_err_and(|error| error.contains("such as 2027-03-31")), "{text}");
        }
    }

    #[test]
    fn a_day_lasts_to_its_end_and_a_time_does_not() {
        let has_passed =
            |text: &str, now: &str| Deadline::try_from(text.to_owned()).unwrap().has_passed_at(now.parse().unwrap());
        assert!(!has_passed("2027-03-04", "2027-03-04T23:59:59Z") && has_passed("2027-03-04", "2027-03-05T00:00:00Z"));
        assert!(!has_passed("2027-03-04 18:00", "2027-03-04T17:59:59Z"));
        assert!(has_passed("2027-03-04 18:00", "2027-03-04T18:00:00Z"));
    }
}
