//! Prints the hash of a short run of every built-in scene on `cpu`, or of the scenes that are named.
//! scripts/equal-bits compares these between instruction sets.

use rockfall::scene::{Scale, Simulation, built_ins};
use rockfall::{Backend, InstructionSet};

const STEPS: u32 = 90;
/// Enough to fill a few batches of the widest lanes, and few enough for an emulator.
const BODIES: u64 = 40;

fn main() -> rockfall::Result<()> {
    let mut named: Vec<String> = std::env::args().skip(1).collect();
    let is_narrow = named.first().is_some_and(|it| it == "--avx2");
    named.drain(..usize::from(is_narrow));
    let mut scenes: Vec<_> = named.iter().map(|it| (it.as_str(), Scale::Default)).collect();
    if scenes.is_empty() {
        scenes.extend(built_ins().iter().map(|it| (it.name, Scale::Count(BODIES))));
    }
    for (name, scale) in scenes {
        let mut simulation = Simulation::open(name, scale, |settings| {
            settings.backend = Backend::Cpu;
            if is_narrow {
                settings.instruction_set = InstructionSet::Avx2;
            }
            Ok(())
        })?;
        (0..STEPS).try_for_each(|_| simulation.step())?;
        println!("{name} {:016x}", simulation.world().hash());
    }
    Ok(())
}
