//! Reads the text under a path for those who do their own matching.

use std::io;
use std::path::Path;

use anyhow::{Result, bail};

use super::detect::Watcher;
use super::notices::{Notice, Notices};
use super::progress::Progress;
use super::unpack::{self, Content, Member, Visitor};
use super::{document, inputs};
use crate::lines::LineReader;

/// Calls `each` with a file's name and some of its whole lines, for every text file or archive member under `path`.
pub fn read_lines(path: &Path, each: Watcher<'_>) -> Result<()> {
    let mut visitor = LineVisitor { each, buffer: Vec::new(), notices: Notices::default(), watched: Ok(()) };
    for input in inputs::list(&[path.to_owned()], &mut |notice| visitor.notice(notice)) {
        if visitor.wants_more() {
            unpack::visit(&input, &Progress::default(), &mut visitor);
        }
    }
    visitor.watched?;
    if visitor.notices.finish().unread > 0 {
        bail!("{} could not be read to its end", inputs::name_of(path));
    }
    Ok(())
}

struct LineVisitor<'a> {
    each: Watcher<'a>,
    buffer: Vec<u8>,
    notices: Notices,
    watched: Result<()>,
}

impl Visitor for LineVisitor<'_> {
    fn content(&mut self, member: &Member, content: Content<'_>) -> io::Result<()> {
        let (text, ends) = match content {
            Content::Text(text, ends) => (text, ends),
            Content::Document(text, syntax) => {
                return document::read(text, syntax, &mut |_, lines| {
                    self.watched = (self.each)(&member.name, lines);
                    self.watched.is_ok()
                });
            }
            Content::Report(_) | Content::Records(_) => {
                let why = "only `flakewatch scan` reads this format";
                self.notice(Notice::Skipped { name: member.name.clone(), why });
                return Ok(());
            }
        };
        let mut lines = LineReader::new(text, ends, &mut self.buffer);
        while self.watched.is_ok()
            && let Some(chunk) = lines.next_chunk()?
        {
            self.notices.count("line_too_long", &member.name, u64::from(chunk.dropped_bytes > 0));
            self.watched = (self.each)(&member.name, chunk.lines);
        }
        Ok(())
    }

    fn notice(&mut self, notice: Notice) {
        self.notices.add(notice);
    }

    fn wants_more(&self) -> bool {
        self.watched.is_ok()
    }
}
