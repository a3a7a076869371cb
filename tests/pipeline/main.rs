//! Drives the built program against a real broker, knowing only its documented interface.
//!
//! Every test needs servers and is therefore ignored. docs/testing.md says how to run them.

mod basics;
mod controllers;
mod faults;
mod inputs;
mod long;
mod offsets;
mod on_call;
mod pressure;
mod recovery;
mod scattered;
mod scenarios;
mod security;
mod startup;
mod support;
mod topics;
mod upgrade;
