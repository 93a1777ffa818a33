//! Users' text: decoding it, and making it safe to print.

/// `text` with its control characters escaped, so that it cannot steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// The printable start of `text`.
pub(crate) fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// The text of bytes that start with the byte-order mark of UTF-16, which PowerShell writes. It is
/// `Some(None)` if they are broken, and `None` if they have no such mark.
pub(crate) fn from_utf16(bytes: &[u8]) -> Option<Option<String>> {
    let decode = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let (pairs, rest) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(decode)).collect();
    Some(text.ok().filter(|_| rest.is_empty()))
}
