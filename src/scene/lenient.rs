//! Comments and last commas, which editors allow in JSON and people write.

use std::borrow::Cow;
use std::ops::Range;

/// `text` with a space for each character of those, so that all else keeps its line and column.
pub(super) fn strict(text: &str) -> Cow<'_, str> {
    let mut extras = extras(text.as_bytes());
    if extras.is_empty() {
        return Cow::Borrowed(text);
    }
    // A comma is known to be a last one only after the comments that follow it.
    extras.sort_unstable_by_key(|extra| extra.start);
    let (mut strict, mut done) = (String::with_capacity(text.len()), 0);
    for extra in extras {
        strict.push_str(&text[done..extra.start]);
        done = extra.end;
        strict.extend(text[extra].chars().map(|it| if it == '\n' { it } else { ' ' }));
    }
    Cow::Owned(strict + &text[done..])
}

/// A comment that never ends, or a comma that follows no value, is left for the parser to refuse.
fn extras(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut extras, mut at) = (Vec::new(), 0);
    // The last byte that was neither space nor comment, and its place if it is a comma after a value.
    let (mut last, mut comma) = (b'[', None);
    while let Some(&byte) = bytes.get(at) {
        let (start, rest) = (at, &bytes[at + 1..]);
        at += 1;
        match (byte, rest.first()) {
            (b' ' | b'\t' | b'\r' | b'\n', _) => continue,
            (b'/', Some(b'/')) => {
                at += rest.iter().take_while(|byte| !matches!(byte, b'\r' | b'\n')).count();
                extras.push(start..at);
                continue;
            }
            (b'/', Some(b'*')) => {
                let Some(end) = rest[1..].windows(2).position(|pair| pair == b"*/") else { break };
                at += end + 3;
                extras.push(start..at);
                continue;
            }
            (b'"', _) => {
                while let Some(&byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
                    at += if byte == b'\\' { 2 } else { 1 };
                }
                at += 1;
            }
            (b']' | b'}', _) => extras.extend(comma.map(|comma| comma..comma + 1)),
            _ => {}
        }
        comma = (byte == b',' && !b"[{,:".contains(&last)).then_some(start);
        last = byte;
    }
    extras
}
