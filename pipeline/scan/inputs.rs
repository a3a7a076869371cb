//! Turns the paths that were given into a list of things to read.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use flakewatch_rules::printable;
use walkdir::WalkDir;

use super::notices::Notice;
use crate::rotation::part_of_log;

pub struct Input {
    /// As alerts and messages show it.
    pub name: String,
    /// `None` is standard input.
    pub path: Option<PathBuf>,
    /// Unknown for a pipe.
    pub bytes: Option<u64>,
    /// The later files of the same rotated log, oldest first. They count in `bytes`.
    pub continued_in: Vec<Input>,
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name_of(path: &Path) -> String {
    if is_stdin(path) { "(stdin)".to_owned() } else { printable(&path.to_string_lossy()).into_owned() }
}

/// The files under `paths`, each folder in order of name. A file that is reached twice is listed once.
pub fn list(paths: &[PathBuf], notice: &mut dyn FnMut(Notice)) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut seen = HashSet::new();
    for root in paths {
        if is_stdin(root) {
            inputs.push(Input { name: name_of(root), path: None, bytes: None, continued_in: Vec::new() });
            continue;
        }
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git") {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    notice(walk_notice(root, &error));
                    continue;
                }
            };
            let (path, kind) = (entry.path(), entry.file_type());
            if kind.is_dir() {
                continue;
            }
            // A pipe that was named is meant to be read. One that merely lies in a folder may never end.
            if !kind.is_file() && entry.depth() > 0 {
                notice(Notice::Skipped { name: name_of(path), why: "it is not a regular file" });
            } else if seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
                let bytes = entry.metadata().ok().filter(|_| kind.is_file()).map(|metadata| metadata.len());
                inputs.push(Input {
                    name: name_of(path),
                    path: Some(path.to_owned()),
                    bytes,
                    continued_in: Vec::new(),
                });
            }
        }
    }
    join_rotated(inputs)
}

/// Makes one input of each log's files, where the first of them was.
fn join_rotated(files: Vec<Input>) -> Vec<Input> {
    let (mut logs, mut index_of) = (Vec::<Vec<Input>>::new(), HashMap::new());
    for file in files {
        let index = *index_of.entry(part_of_log(&file.name).0.to_owned()).or_insert(logs.len());
        logs.resize_with(logs.len().max(index + 1), Vec::new);
        logs[index].push(file);
    }
    let join = |mut files: Vec<Input>| {
        files.sort_by_key(|file| part_of_log(&file.name).1);
        let (bytes, oldest) = (files.iter().map(|file| file.bytes).sum(), files.remove(0));
        Input { bytes, continued_in: files, ..oldest }
    };
    logs.into_iter().map(join).collect()
}

fn walk_notice(root: &Path, error: &walkdir::Error) -> Notice {
    let name = name_of(error.path().unwrap_or(root));
    match error.io_error() {
        None => Notice::Skipped { name, why: "it is a link to a folder above it" },
        Some(cause) if cause.kind() == ErrorKind::NotFound && error.depth() > 0 => {
            Notice::Skipped { name, why: "it is a link to nothing" }
        }
        Some(cause) => Notice::Unread { name, why: cause.to_string() },
    }
}
