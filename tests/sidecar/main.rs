//! The real binary as a sidecar, with no broker: files, checkpoints, reloads, HTTP and Alertmanager's API.

mod alertmanager;
mod checkpoint;
mod files;
mod harness;
mod http;
mod model;
mod pipe;
mod pressure;
mod reload;
