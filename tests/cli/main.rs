//! The commands that need no server, run as a user runs them.

mod configuration;
mod docs;
mod files;
mod records;
mod reports;
mod rule_tools;
mod runs;
mod support;
mod verdicts;
