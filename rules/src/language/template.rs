//! A rule's summary: text with `{field}` and `{field|fallback}` in it.

use crate::shortened;

const MAX_SUMMARY_BYTES: usize = 300;

enum Piece<'a> {
    Text(&'a str),
    Field { name: &'a str, fallback: &'a str },
}

fn pieces(mut template: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match (template.as_bytes(), template.find('}')) {
            ([], _) => return None,
            ([b'{', b'{', ..] | [b'}', b'}', ..], _) => (Piece::Text(&template[..1]), 2),
            ([b'{', ..], Some(end)) => {
                let (name, fallback) = template[1..end].split_once('|').unwrap_or((&template[1..end], ""));
                (Piece::Field { name, fallback }, end + 1)
            }
            _ => {
                let end =
                    template.match_indices(['{', '}']).map(|(at, _)| at).find(|&at| at > 0).unwrap_or(template.len());
                (Piece::Text(&template[..end]), end)
            }
        };
        template = &template[length..];
        Some(piece)
    })
}

pub(crate) fn fields(template: &str) -> Vec<String> {
    pieces(template)
        .filter_map(|piece| if let Piece::Field { name, .. } = piece { Some(name.to_owned()) } else { None })
        .collect()
}

pub(crate) fn render<'a>(template: &'a str, value: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut text = String::new();
    for piece in pieces(template) {
        match piece {
            Piece::Text(next) if next.starts_with(':') => text = text.trim_end().to_owned() + next,
            Piece::Text(next) => text += next,
            Piece::Field { name, fallback } => text += value(name).unwrap_or(fallback),
        }
    }
    // An absent field leaves no double blank or dangling colon behind.
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = text.trim_end_matches([':', ' ']);
    shortened(text, MAX_SUMMARY_BYTES).into_owned()
}
