//! Records in, events out, in five stages.
//!
//! 1. *Select* finds the records that hold an anchor, or belong to a stream with an open block.
//! 2. *Decode*, in the parsers crate, turns those into lines.
//! 3. *Assemble* shows each line to its stream's open blocks.
//! 4. *Match* tries the rules on finished blocks, and on the lines that no block claims. A sign of failure reads back.
//! 5. *Fold* makes one event of repeats.
//!
//! A [`Detector`] holds what the stages keep of one input, and a [`Scanner`] the compiled rules and a thread's scratch.

mod assemble;
mod block_flow;
pub(crate) mod clock;
mod cursor;
mod detector;
mod envelope_end;
mod flow;
mod fold;
pub(crate) mod history;
mod index;
mod last_error;
mod line_flow;
mod matching;
pub(crate) mod origin;
mod presence;
mod quiet;
mod retrospect;
mod scanner;
mod select;
mod settings;
mod signs;
mod standalone;
mod step_records;
mod steps;
mod surroundings;
mod tally;

pub use cursor::Cursor;
pub use detector::Detector;
pub use origin::{Origin, Record};
pub use scanner::{Found, Scanner};
pub use settings::DetectorSettings;
pub use tally::Tally;
