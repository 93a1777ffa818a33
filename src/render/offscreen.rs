//! Pictures without a window.

use std::io;

use super::device::Gpu;
use super::moment::Moment;
use super::renderer::Renderer;
use super::{Options, View};
use crate::failure::Failure;
use crate::scene::Simulation;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// One frame.
pub struct Picture {
    /// Pixels across and down.
    pub size: [u32; 2],
    /// In sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Encodes it as a PNG.
    pub fn write_png(&self, file: &mut dyn io::Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(file, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}

/// Takes pictures of one simulation. It needs an adapter, but no display.
pub struct Offscreen {
    pub(crate) view: View,
    renderer: Renderer,
    target: wgpu::TextureView,
    readback: wgpu::Buffer,
    /// The simulation's time in the last picture.
    time: f64,
}

impl Offscreen {
    /// Opens a device to draw with.
    pub fn new(options: &Options, simulation: &Simulation) -> Result<Self, Failure> {
        let view = View::new(options, simulation)?;
        let size = view.size();
        let gpu = Gpu::open(&Gpu::instance(), None)?;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        Ok(Self {
            view,
            target: gpu.texture(size, FORMAT, 1, usage),
            readback: gpu.buffer((row_bytes(size) * size[1]).into(), wgpu::BufferUsages::MAP_READ),
            renderer: Renderer::new(gpu, FORMAT)?,
            time: simulation.world().time(),
        })
    }

    /// Draws the present state. From one picture to the next, the camera eases after the bodies.
    pub fn take(&mut self, simulation: &mut Simulation) -> Result<Picture, Failure> {
        let moment = Moment::now(simulation);
        self.take_at(moment, moment.time - self.time)
    }

    /// Draws a moment that is shown `elapsed` seconds after the last picture.
    pub(crate) fn take_at(&mut self, moment: Moment, elapsed: f64) -> Result<Picture, Failure> {
        self.time = moment.time;
        self.view.show(moment, elapsed)?;
        let camera = &self.view.director.camera;
        self.renderer.draw(&self.view.stage, camera, &self.target)?;
        self.read(camera.size)
    }

    fn read(&self, size: [u32; 2]) -> Result<Picture, Failure> {
        let (gpu, texture, buffer) = (&self.renderer.gpu, self.target.texture(), &self.readback);
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(row_bytes(size)),
            ..Default::default()
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        gpu.queue.submit([encoder.finish()]);
        // A map that fails shows when the range is asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).map_err(Gpu::failure)?;
        gpu.check()?;
        let bytes = buffer.get_mapped_range(..).map_err(Gpu::failure)?;
        let rows = bytes.chunks(row_bytes(size) as usize);
        let pixels = rows.flat_map(|row| &row.as_chunks().0[..size[0] as usize]);
        let pixels = pixels.map(|&[red, green, blue, _]| [red, green, blue]).collect();
        drop(bytes);
        buffer.unmap();
        Ok(Picture { size, pixels })
    }
}

fn row_bytes([width, _]: [u32; 2]) -> u32 {
    (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}
