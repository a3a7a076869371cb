//! What runtimes, CI systems and kubectl put in front of a line.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n, take_while1};
use nom::combinator::{eof, opt, value};
use nom::sequence::delimited;

use super::Channel;
use crate::{Labels, Stamp, time};

/// One prefix, and the text after it.
#[derive(Default)]
pub(super) struct Prefixed<'a> {
    pub format: &'static str,
    pub text: &'a [u8],
    pub time: Option<Stamp>,
    pub labels: Labels<'a>,
    /// For a container runtime's line: its channel, and whether more of the line follows.
    pub piece: Option<(Channel, bool)>,
    pub is_flagged: bool,
}

pub(super) fn strip(line: &[u8]) -> Option<Prefixed<'_>> {
    let by_first_byte = match line.first()? {
        b'0'..=b'9' => timestamped(line).or_else(|| clock(line)),
        b'[' => bracketed_time(line).or_else(|| kubectl(line)),
        b'#' => actions_command(line),
        0xef => line.strip_prefix("\u{feff}".as_bytes()).map(|text| plain("byte order mark", text, None)),
        _ => bootstrap(line).or_else(|| journal(line)),
    };
    by_first_byte.or_else(|| actions_job_and_step(line))
}

fn plain<'a>(format: &'static str, text: &'a [u8], time: Option<Stamp>) -> Prefixed<'a> {
    Prefixed { format, text, time, ..Prefixed::default() }
}

/// One blank, or the end of a line whose trailing blank was trimmed.
fn gap(input: &[u8]) -> nom::IResult<&[u8], &[u8], ()> {
    alt((tag(" "), eof)).parse(input)
}

fn name_until<'a>(stop: &'static [u8]) -> impl Parser<&'a [u8], Output = &'a str, Error = ()> {
    take_while1(move |byte: u8| byte.is_ascii_graphic() && !stop.contains(&byte))
        .map_opt(|name| str::from_utf8(name).ok())
}

/// RFC 3339 and a blank: CRI, GitLab, GitHub Actions, `kubectl logs --timestamps`, `journalctl -o short-iso`.
fn timestamped(line: &[u8]) -> Option<Prefixed<'_>> {
    let (text, (time @ Stamp::Exact(_), _)) = (time::iso, gap).parse(line).ok()? else { return None };
    let channel = alt((value(Channel::Stdout, tag("stdout ")), value(Channel::Stderr, tag("stderr "))));
    let partial = alt((value(true, tag("P")), value(false, tag("F"))));
    if let Ok((text, (channel, partial, _))) = (channel, partial, gap).parse(text) {
        return Some(Prefixed { piece: Some((channel, partial)), ..plain("CRI", text, Some(time)) });
    }
    let stream = take_while_m_n(2, 2, |byte: u8| byte.is_ascii_hexdigit());
    if let Ok((text, _)) = (stream, alt((tag("O"), tag("E"))), alt((gap, tag("+")))).parse(text) {
        return Some(plain("GitLab", text, Some(time)));
    }
    host_and_unit(text, time).or(Some(plain("timestamp", text, Some(time))))
}

/// Older Jenkins: a time of day alone.
fn clock(line: &[u8]) -> Option<Prefixed<'_>> {
    let (text, _) = (time::clock, alt((tag("  "), gap))).parse(line).ok()?;
    Some(plain("Jenkins", text, None))
}

fn bracketed_time(line: &[u8]) -> Option<Prefixed<'_>> {
    let time = alt((time::iso.map(Some), time::clock.map(|_| None)));
    let (text, (time, _)) = (delimited(tag("["), time, tag("]")), gap).parse(line).ok()?;
    Some(plain("Jenkins", text, time))
}

fn kubectl(line: &[u8]) -> Option<Prefixed<'_>> {
    let (text, (_, pod, _, container, _, _)) =
        (tag("[pod/"), name_until(b"/]"), tag("/"), name_until(b"]"), tag("]"), gap).parse(line).ok()?;
    let labels = Labels { pod: Some(pod), container: Some(container), ..Labels::default() };
    Some(Prefixed { labels, ..plain("kubectl --prefix", text, None) })
}

fn actions_command(line: &[u8]) -> Option<Prefixed<'_>> {
    let command = alt((tag("error"), tag("warning"), tag("notice"), tag("debug")));
    let (text, _) = delimited(tag::<_, _, ()>("##["), command, tag("]")).parse(line).ok()?;
    Some(Prefixed { is_flagged: line.starts_with(b"##[error]"), ..plain("GitHub Actions", text, None) })
}

/// A line of a step's script, which the Actions runner prints before running it.
pub(super) fn echoed_script(line: &[u8]) -> Option<&[u8]> {
    let title = line.strip_prefix(b"##[group]").filter(|title| title.starts_with(b"Run "));
    title.or_else(|| line.strip_prefix(b"\x1b[36;1m")).or_else(|| line.strip_prefix(b"^[[36;1m"))
}

/// `gh run view --log`: job, step and the Actions line, joined by tabs.
fn actions_job_and_step(line: &[u8]) -> Option<Prefixed<'_>> {
    let mut tabs = memchr::memchr_iter(b'\t', &line[..line.len().min(512)]);
    let text = &line[tabs.nth(1)? + 1..];
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    (time::iso, gap).parse(text).is_ok().then(|| plain("gh run view", text, None))
}

/// The wrapper of older Prow jobs: a klog time with no process or file.
fn bootstrap(line: &[u8]) -> Option<Prefixed<'_>> {
    line.get(18).filter(|&&byte| byte == b']')?;
    let (text, (time, _, _)) = (time::klog, tag("]"), gap).parse(line).ok()?;
    Some(plain("Prow bootstrap", text, Some(time)))
}

fn journal(line: &[u8]) -> Option<Prefixed<'_>> {
    line.get(3).filter(|&&byte| byte == b' ')?;
    let (text, (time, _)) = (time::syslog, tag(" ")).parse(line).ok()?;
    host_and_unit(text, time)
}

/// `node-a kubelet[191]: `
fn host_and_unit(text: &[u8], time: Stamp) -> Option<Prefixed<'_>> {
    let pid = delimited(tag("["), take_while1(|byte: u8| byte.is_ascii_digit()), tag("]"));
    let (text, (host, _, unit, pid, _, _)) =
        (name_until(b":[]"), tag(" "), name_until(b":[]"), opt(pid), tag(":"), gap).parse(text).ok()?;
    let labels = Labels { node: Some(host), container: Some(unit), ..Labels::default() };
    (pid.is_some() || unit == "kernel").then(|| Prefixed { labels, ..plain("journald", text, Some(time)) })
}
