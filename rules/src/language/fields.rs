//! How captures become a match's fields.

use crate::Fields;

/// Captures are cut to this, and again to less once secrets are removed.
const MAX_CAPTURE_BYTES: usize = 8 << 10;

/// Adds `captures` that are not empty and whose names `fields` lacks.
pub(crate) fn add_absent<'a, 'b>(fields: &mut Fields, captures: impl IntoIterator<Item = (&'a str, &'b str)>) {
    for (name, value) in captures {
        if !value.is_empty() && !fields.contains_key(name) {
            fields.insert(name.to_owned(), value[..value.floor_char_boundary(MAX_CAPTURE_BYTES)].to_owned());
        }
    }
}

pub(crate) fn fields_from<'a, 'b>(captures: impl IntoIterator<Item = (&'a str, &'b str)>) -> Fields {
    let mut fields = Fields::new();
    add_absent(&mut fields, captures);
    fields
}
