//! Ctrl-C: the first asks the command to end after its step, and a later one ends it at once.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// `timeout` and some CI runners deliver one request as two signals, which must not count twice.
const SAME_REQUEST: Duration = Duration::from_secs(1);

static FIRST_REQUEST: OnceLock<Instant> = OnceLock::new();

/// Takes over Ctrl-C, which until then ends the program in the system's way.
pub fn listen() {
    let installed = ctrlc::set_handler(|| {
        if FIRST_REQUEST.get_or_init(Instant::now).elapsed() > SAME_REQUEST {
            crate::files::discard_unfinished();
            std::process::exit(130);
        }
    });
    if let Err(error) = installed {
        crate::console::note(&format!("warning: Ctrl-C will not save the outputs: {error}"));
    }
}

pub fn requested() -> bool {
    FIRST_REQUEST.get().is_some()
}
