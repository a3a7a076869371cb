//! The `reason` labels of the sidecar's own counters.

use crate::service::Service;

pub const UNREADABLE_FILE: &str = "unreadable_file";
pub const FILE_GONE: &str = "file_gone";
pub const TOO_MANY_FILES: &str = "too_many_files";
pub const CORRUPT_CHECKPOINT: &str = "corrupt_checkpoint";
pub const KAFKA_OUTBOX: &str = "kafka_outbox";
pub const STDOUT_BACKLOG: &str = "stdout_backlog";

pub fn start_at_zero(service: &Service) {
    for reason in [UNREADABLE_FILE, FILE_GONE, TOO_MANY_FILES, CORRUPT_CHECKPOINT] {
        service.input_problem(reason, 0);
    }
    service.eviction(KAFKA_OUTBOX, 0);
    service.eviction(STDOUT_BACKLOG, 0);
}
