//! XML as a stream of tags and pieces of text.
//!
//! quick-xml reads the tags. It would hold a text whole, and a test's output can be larger than memory, so text
//! is taken from under it.

use std::io::{self, BufRead, Read, Take};

use encoding_rs::Encoding;
use quick_xml::events::{BytesStart, Event};

use crate::block::Position;
use crate::runner::report_text::ReportText;

/// Of a tag with its attributes, or a comment.
const MAX_TAG_BYTES: u64 = 16 << 20;
const MAX_ENTITY_BYTES: usize = 12;
const CDATA_START: &[u8] = b"<![CDATA[";
const CDATA_END: &[u8] = b"]]>";

pub(super) trait Handler {
    fn start(&mut self, element: &BytesStart<'_>, position: Position);
    /// A piece of text, cut anywhere, whose entities are still to be resolved by [`unescape`].
    fn text(&mut self, escaped: &[u8]);
    fn end(&mut self, element: &str, position: Position);
}

/// The encoding that a document which starts with `head` declares. UTF-16 has been decoded by the time it can be read.
pub(crate) fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(head);
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_str(head.trim_ascii_start()).read_event() else {
        return None;
    };
    Some(Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?.output_encoding())
}

pub(super) fn read(text: ReportText<impl Read>, handler: &mut impl Handler) -> io::Result<()> {
    let mut reader = quick_xml::Reader::from_reader(text.take(MAX_TAG_BYTES));
    let mut buffer = Vec::new();
    loop {
        pass_text(reader.get_mut().get_mut(), handler)?;
        reader.get_mut().set_limit(MAX_TAG_BYTES);
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(|error| fault(reader.get_ref(), &error))?;
        let position = reader.get_ref().get_ref().position();
        match event {
            Event::Start(element) => handler.start(&element, position),
            Event::Empty(element) => {
                handler.start(&element, position);
                handler.end(element.local_name().as_ref(), position);
            }
            Event::End(element) => handler.end(element.local_name().as_ref(), position),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn fault(text: &Take<ReportText<impl Read>>, error: &quick_xml::Error) -> io::Error {
    let line = text.get_ref().position().line.map_or(0, u64::from);
    io::Error::other(match text.limit() {
        0 => format!("line {line}: a tag is longer than {} MiB", MAX_TAG_BYTES >> 20),
        _ => format!("line {line}: {error}"),
    })
}

/// Consumes all up to the next tag.
fn pass_text(text: &mut ReportText<impl Read>, handler: &mut impl Handler) -> io::Result<()> {
    loop {
        text.pass_until(b"<", &mut |piece| handler.text(piece))?;
        let ahead = text.peek(CDATA_START.len())?;
        if ahead.starts_with(CDATA_START) {
            text.consume(CDATA_START.len());
            text.pass_until(CDATA_END, &mut |piece| pass_literal(piece, handler))?;
            text.peek(CDATA_END.len())?;
            text.consume(CDATA_END.len());
        } else if ahead
            .get(1)
            .is_some_and(|next| next.is_ascii() && !next.is_ascii_alphabetic() && !b"/!?_".contains(next))
        {
            // It starts no tag, so its writer forgot to escape it.
            handler.text(b"<");
            text.consume(1);
        } else {
            return Ok(());
        }
    }
}

fn pass_literal(literal: &[u8], handler: &mut impl Handler) {
    for part in literal.split_inclusive(|&byte| byte == b'&') {
        handler.text(part);
        if part.ends_with(b"&") {
            handler.text(b"amp;");
        }
    }
}

/// Resolves the entities of `text`. An ampersand that starts none stays as it is.
pub(super) fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some(start) = text.find('&') {
        plain.push_str(&text[..start]);
        text = &text[start..];
        let entity = text.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';').map(|end| &text[..=end]);
        let resolved = entity.and_then(|entity| Some((quick_xml::escape::unescape(entity).ok()?, entity.len())));
        let (character, length) = resolved.unwrap_or(("&".into(), 1));
        plain.push_str(&character);
        text = &text[length..];
    }
    plain + text
}

pub(super) fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    Some(unescape(&element.try_get_attribute(name).ok()??.value))
}
