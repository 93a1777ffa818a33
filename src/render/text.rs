//! Lines of text as a small grey picture, for the window's panel.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

/// The most that the panel can cover, in pixels.
pub const PANEL: [u32; 2] = [512, 512];

const PADDING: usize = 8;
const LINE_HEIGHT: usize = RasterHeight::Size16.val();
const LETTER_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size16);

/// The ink of each pixel of the whole panel, and the size of the part that `text` takes.
pub fn rasterise(text: &str) -> (Vec<u8>, [u32; 2]) {
    let [width, height] = PANEL.map(|side| side as usize);
    let (mut ink, mut used) = (vec![0; width * height], [0; 2]);
    for (row, line) in text.lines().take((height - 2 * PADDING) / LINE_HEIGHT).enumerate() {
        for (column, letter) in line.chars().take((width - 2 * PADDING) / LETTER_WIDTH).enumerate()
        {
            let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
            let Some(glyph) = raster(letter).or_else(|| raster('?')) else { continue };
            let [left, top] = [PADDING + column * LETTER_WIDTH, PADDING + row * LINE_HEIGHT];
            for (down, pixels) in glyph.rows().enumerate() {
                ink[(top + down) * width + left..][..pixels.len()].copy_from_slice(pixels);
            }
            used = [used[0].max(left + LETTER_WIDTH + PADDING), top + LINE_HEIGHT + PADDING];
        }
    }
    (ink, used.map(|side| side as u32))
}
