//! Frames with no window, a sixtieth of a second apart.

use std::path::Path;
use std::time::Duration;

use super::{Canvas, DEPTH, Demo, Result, Stage, adapter, instance, wgpu};

const SIZE: [u32; 2] = [640, 360];

/// Returns the demo and the pixels of its last frame, row by row.
pub fn film<D: Demo>(frames: u32) -> Result<(D, Vec<[u8; 4]>)> {
    let stage = Stage::open(&adapter(&instance(), None)?, wgpu::TextureFormat::Rgba8UnormSrgb)?;
    let [colour, depth] = [stage.format, DEPTH].map(|format| stage.texture(SIZE, format));
    let (canvas, mut demo) = (Canvas { colour, depth }, D::new(&stage)?);
    for _ in 0..frames {
        demo.frame(&stage, Duration::from_secs_f64(1.0 / 60.0), &canvas)?;
        // As a display would, this keeps frames from piling up.
        stage.device.poll(wgpu::PollType::wait_indefinitely())?;
    }

    let buffer = stage.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(4 * SIZE[0] * SIZE[1]),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE[0]), ..Default::default() };
    let (texture, copy) =
        (canvas.colour.texture(), wgpu::TexelCopyBufferInfo { buffer: &buffer, layout });
    let mut encoder = stage.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(texture.as_image_copy(), copy, texture.size());
    encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., |_| {});
    stage.queue.submit([encoder.finish()]);
    stage.device.poll(wgpu::PollType::wait_indefinitely())?;
    let pixels = bytemuck::pod_collect_to_vec(&buffer.get_mapped_range(..)?);
    Ok((demo, pixels))
}

pub fn save(pixels: &[[u8; 4]], path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let file =
        std::fs::File::create(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut encoder = png::Encoder::new(file, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
