//! Pictures without a window.

use rockfall::scene::Simulation;

use super::{Director, Gpu, Look, PictureFlags, Renderer, Stage};
use crate::failure::Failure;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

pub struct Picture {
    pub size: [u32; 2],
    /// In sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

pub struct Offscreen {
    pub director: Director,
    renderer: Renderer,
    stage: Stage,
    look: Look,
    target: wgpu::TextureView,
    readback: wgpu::Buffer,
    /// The simulation's time in the last picture.
    time: f64,
}

impl Offscreen {
    pub fn new(
        flags: &PictureFlags,
        simulation: &Simulation,
        size: [u32; 2],
    ) -> Result<Self, Failure> {
        let director = Director::new(flags, simulation, size)?;
        let gpu = Gpu::open(&Gpu::instance(), None)?;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        Ok(Self {
            director,
            stage: Stage::default(),
            look: flags.look.clone(),
            target: gpu.texture(size, FORMAT, 1, usage),
            readback: gpu.buffer((row_bytes(size) * size[1]).into(), wgpu::BufferUsages::MAP_READ),
            renderer: Renderer::new(gpu, FORMAT)?,
            time: simulation.world().time(),
        })
    }

    pub fn take(&mut self, simulation: &mut Simulation) -> Result<Picture, Failure> {
        let before = std::mem::replace(&mut self.time, simulation.world().time());
        self.director.aim(simulation, &mut self.stage.models, self.time - before);
        let camera = &self.director.camera;
        self.stage.set(simulation, camera, &self.look)?;
        self.renderer.draw(&self.stage, camera, &self.target)?;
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
