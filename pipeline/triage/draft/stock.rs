//! What assertion libraries and runners say of any failure. A pattern made of it would claim them all.

/// Gomega's outside a comparison, Ginkgo's, testify's, pytest's, JUnit's, Jest's, Node's and Rust's.
const PHRASES: &[&str] = &[
    "Expected an error to have occurred",
    "Expected object to be comparable, diff",
    "Expected process to exit. It did not",
    "Context was cancelled",
    "Got stuck at",
    "A spec timeout occurred",
    "A node timeout occurred",
    "A suite timeout occurred",
    "The test process died",
    "Condition never satisfied",
    "Condition satisfied",
    "Received unexpected error",
    "Should NOT be empty",
    "Should be empty",
    "Should be zero",
    "Should not be zero",
    "Error message not equal",
    "Target error should be in err chain",
    "Object expected to be of type",
    "does not contain",
    "should not contain",
    "item(s), but has",
    "elements differ",
    "is not greater than",
    "is not less than",
    "--- Expected +++ Actual",
    "Diff:",
    "Messages:",
    "org.opentest4j.AssertionFailedError",
    "java.lang.AssertionError",
    "AssertionError",
    "assert ",
    "DID NOT RAISE",
    "Object.is equality",
    "deep equality",
    "Received:",
    "Expected values to be strictly",
    "deep-equal",
    "`left == right`",
    "`left != right`",
    "left:",
    "right:",
];

/// `message` up to Gomega's or Jest's comparison, of which every word is the matcher's or a value's.
pub fn before_comparison(message: &str) -> &str {
    let start = ["Expected <", "expect(received)"].iter().filter_map(|start| message.find(start)).min();
    message[..start.unwrap_or(message.len())].trim_end()
}

pub fn without_phrases(text: &str) -> String {
    PHRASES.iter().fold(text.to_owned(), |text, phrase| text.replace(phrase, " "))
}
