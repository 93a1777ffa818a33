//! The counters at the start of the table `words`, and the other numbers that host and shaders share.

use bytemuck::{Pod, Zeroable};

use crate::bodies::{FINEST_LEVEL, TICKS};
use crate::collision::{GRIPPING, UPRIGHT};
use crate::islands::{Blows, Family};
use crate::tuning;

/// A struct of words, and the offset of each field under its name in capitals.
macro_rules! header {
    ($name:ident { $($(#[$doc:meta])* $field:ident: $kind:ty,)* }) => {
        #[derive(Clone, Copy, Debug, Pod, Zeroable)]
        #[repr(C)]
        pub(crate) struct $name { $($(#[$doc])* pub $field: $kind,)* }

        impl $name {
            const OFFSETS: &[(&str, usize)] = &[$((stringify!($field), std::mem::offset_of!($name, $field) / 4),)*];
        }
    };
}

/// An enum, and each variant's number under the given name.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $constant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum $name { $($variant,)* }

        impl $name {
            const NUMBERS: &[(&str, u32)] = &[$((stringify!($constant), Self::$variant as u32),)*];
        }
    };
}

// The part of the header that the host reads after each submission. `control` clears the fields
// from `queued` to `blows` together, those from `wanted` to `crushed`, and those from `error` to `notices`.
header!(Status {
    halt: u32,
    culprit: u32,
    stage: u32,
    steps: u32,
    /// The divisions that have been taken, in all steps.
    rounds_taken: u32,
    /// Where the coming division starts, and the level for which its contacts are found.
    tick: u32,
    level: u32,
    /// The level of the division that is being solved, or last was.
    division: u32,
    /// The substeps and the divisions of that step so far.
    step_substeps: u32,
    step_divisions: u32,
    /// Divisions until the stacks are due for a survey.
    survey_in: u32,
    /// Whether a body is new, whether there is a stack to survey, and whether the host has done so.
    newcomers: u32,
    stacked: u32,
    surveyed: u32,
    /// Whether a survey was due and found no stack.
    unstacked: u32,
    /// Whether pairs must be found again, rows surveyed, and the schedule made.
    rebuild: u32,
    rewired: u32,
    reschedule: u32,
    found: u32,
    pair_count: u32,
    /// No row has been in a slot past this.
    row_end: u32,
    free_rows: u32,
    queued: u32,
    general_queued: u32,
    drafts: u32,
    new_rows: u32,
    taken_rows: u32,
    hurried: u32,
    /// Whether a kinematic body presses on anything.
    pressed: u32,
    /// As in [`Blows`].
    blows: u32,
    rounds: u32,
    /// What the awake bodies ask for: substeps per step, and a level.
    wanted: u32,
    wanted_by_passive: u32,
    least: u32,
    needed_level: u32,
    /// Whether one was refused substeps that would not help it.
    jammed: u32,
    /// One more than the slot of a body that asks for the most substeps that there are.
    crushed: u32,
    awake: u32,
    islands: u32,
    hubs: u32,
    schedule_words: u32,
    constraint_colours: u32,
    coupling_colours: u32,
    contact_colours: u32,
    jacobi_rows: u32,
    substeps: u32,
    impact_passes: u32,
    error: f32,
    /// Whether a body asks for so many substeps that its island's load must be known.
    strained: u32,
    overlap: f32,
    joint_gap: f32,
    notices: u32,
});

header!(Header {
    status: Status,
    /// A bit for each level of the grid that has bodies.
    levels: [u32; 2],
    level_sizes: [f32; LEVEL_LIMIT],
    level_bodies: [u32; LEVEL_LIMIT],
    level_groups: [u32; LEVEL_LIMIT],
    level_scales: [f32; LEVEL_LIMIT],
    list_counts: [u32; ROW_LISTS],
    list_firsts: [u32; ROW_LISTS],
    list_cursors: [u32; ROW_LISTS],
});

impl Status {
    /// The colours in use, in the order of [`Family`].
    pub fn colours(&self) -> [u32; 3] {
        [self.constraint_colours, self.coupling_colours, self.contact_colours]
    }
}

numbered!(
    /// Why a step stopped short.
    Halt {
        Running RUNNING,
        Outgrown OUTGROWN,
        Unsurveyed UNSURVEYED,
        Crushed CRUSHING,
        TooDense TOO_DENSE,
        TooIntricate TOO_INTRICATE,
        TooFar TOO_FAR,
        NotFinite NOT_FINITE,
    }
);

numbered!(
    /// The parts of a step that each happen whole or not at all.
    Stage { Pairing PAIRING, Measuring MEASURING, Colouring COLOURING, Scheduling SCHEDULING, }
);

numbered!(
    /// Where `control` runs.
    Before {
        Refit BEFORE_REFIT,
        Grid BEFORE_GRID,
        Matching BEFORE_MATCHING,
        Triage BEFORE_TRIAGE,
        Convex BEFORE_CONVEX,
        General BEFORE_GENERAL,
        Applying BEFORE_APPLYING,
        Survey BEFORE_SURVEY,
        Rounds BEFORE_ROUNDS,
        Voting BEFORE_VOTING,
        Counting BEFORE_COUNTING,
        Solving BEFORE_SOLVING,
        Commit BEFORE_COMMIT,
    }
);

numbered!(
    /// The lengths of dispatches. Those before `SolvedSlots` hold from one checkpoint to the next.
    List {
        Slots SLOTS,
        Buckets BUCKETS,
        Finds FINDS,
        Pairs PAIRS,
        Queue QUEUE,
        Rows ROWS,
        Constraints CONSTRAINTS,
        Stacks STACKS,
        Scan SCAN,
        OneGroup ONE_GROUP,
        SolvedSlots SOLVED_SLOTS,
        SolvedPairs SOLVED_PAIRS,
        AwakeConstraints AWAKE_CONSTRAINTS,
        AwakeBodies AWAKE_BODIES,
        HubBodies HUB_BODIES,
        Mechanisms MECHANISM_THREADS,
        FirstRows FIRST_ROW_LIST,
    }
);

pub(super) const HEADER_WORDS: usize = size_of::<Header>() / 4;
const LEVEL_LIMIT: usize = 64;
/// For each family, a list per colour. The last of each is for Jacobi.
const ROW_LISTS: usize = 3 * 32;
pub(super) const LISTS: usize = List::FirstRows as usize + ROW_LISTS;
pub(super) const UNCOLOURED: u32 = 31;
pub(super) const TALLY_WORDS: usize = 16;
/// Each pair is ranked among those of its body, which takes a loop this long.
pub(super) const MOST_PAIRS_OF_A_BODY: u32 = 16_384;
/// In metres. The difference of two positions must fit 32 bits.
pub(super) const FARTHEST: f64 = 1.05e9;

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub(super) const $name: u32 = $value;)*
        const FLAGS: &[(&str, u32)] = &[$((stringify!($name), $name),)*];
    };
}

flags! {
    /// The bits of a body's flags that hold one of the next four, or 0 for an empty slot.
    KIND = 7;
    STATIC = 1;
    KINEMATIC = 2;
    DYNAMIC = 3;
    PASSIVE = 4;
    ASLEEP = 1 << 3;
    /// It is kinematic, and has a velocity.
    DRIVEN = 1 << 4;
    /// The host has written it since the last step...
    UPLOADED = 1 << 5;
    /// ...because it was edited...
    TOUCHED = 1 << 6;
    /// ...to another pose...
    JUMPED = 1 << 7;
    /// ...or because it came or went.
    RENEWED = 1 << 8;
    /// It asks for contact events.
    WATCHED = 1 << 9;
    IN_PIECES = 1 << 10;
    /// It is a box that nothing moves.
    TILE = 1 << 11;
    BOUNCY = 1 << 12;
    SURFACED = 1 << 13;
    /// Its island has a constraint.
    JOINTED = 1 << 14;
    /// As `Pair::WEIGHTED` says of B.
    WEIGHTED = 1 << 15;
    ROD = 1 << 16;
    /// It starts asleep: for this step it counts as having rested.
    DROWSY = 1 << 17;
    /// A joint tracker's lowest three flags are the linear locks that its gap is measured along.
    JOINT_TRACKER_LIVE = 1 << 3;
    JOINT_TRACKER_COUPLING = 1 << 4;
    JOINT_TRACKER_TURNS = 1 << 5;
    JOINT_TRACKER_APART = 1 << 6;
    /// Shifted by an end's index.
    JOINT_TRACKER_MOVES = 1 << 8;
    /// Added to the impact passes where they stop blows without restitution too.
    STOPS_BLOWS = 1 << 16;
    BOUNCY_BLOW = Blows::BOUNCY.0 as u32;
    UNEVEN_BLOW = Blows::UNEVEN.0 as u32;
    JOINTED_BLOW = Blows::JOINTED.0 as u32;
    /// The states of a row's slot. The last two are in use.
    ROW_IS_FREE = 0;
    ROW_IS_DROPPED = 1;
    ROW_IS_NEW = 2;
    ROW_IS_LIVE = 3;
}

/// All of these as WGSL.
pub(super) fn constants() -> String {
    macro_rules! tuned {
        ($($name:ident)*) => { [$((stringify!($name), tuning::$name),)*] };
    }
    let sizes = [
        ("HEADER_WORDS", HEADER_WORDS),
        ("LEVEL_LIMIT", LEVEL_LIMIT),
        ("ROW_LISTS", ROW_LISTS),
        ("TALLY_WORDS", TALLY_WORDS),
        ("TICKS", TICKS.into()),
        ("FINEST_LEVEL", FINEST_LEVEL.into()),
        ("MOST_HURRY", tuning::MOST_HURRY.into()),
        ("SURVEY_DIVISIONS", tuning::SURVEY_DIVISIONS.into()),
        ("JACOBI_WORDS", size_of::<crate::islands::JacobiRow>() / 4),
        ("PARAMETER_VECTORS", crate::solver::DISPATCH_STRIDE / 16),
        ("FRAMED_CONSTRAINTS", Family::Constraints as usize),
        ("COUPLINGS", Family::Couplings as usize),
        ("CONTACTS", Family::Contacts as usize),
    ];
    let limits = [("UNCOLOURED", UNCOLOURED), ("MOST_PAIRS_OF_A_BODY", MOST_PAIRS_OF_A_BODY)];
    let counts = tuned!(SMALL_ISLAND UNQUESTIONED_SUBSTEPS MOST_SUBSTEPS CALM_STEPS ROCKING_SUBSTEPS
        MOST_BODIES_AT_LIMIT PASSES_PER_DIVISION FEWEST_IMPACT_PASSES MOST_IMPACT_PASSES);
    let floats = tuned!(SKIN REUSE_SLIP REUSE_SINK MATCH_DISTANCE MATCH_COSINE LASTING_TOUCH TOUCH
        BOUNDS_PADDING BOUNDS_STEPS_AHEAD UNEVEN_MASSES EASY_MASS_RATIO MENDING CALM_MARGIN REST_SPEED REST_FALL_TIME
        SMALL_REST_SPEED STILL_FALL_TIME LEVERAGE DIVISION_APPROACH SLENDER LEVEL_GROUND
        LEAST_ROCKING LEAST_SWEEP CARRIER_SIZE TOGETHER MOST_TURN MOST_ROLL SQUEEZED_SPEED);
    let more = [("GRIPPING", GRIPPING), ("UPRIGHT", UPRIGHT), ("FARTHEST", FARTHEST as f32)];

    let offsets = [Status::OFFSETS, Header::OFFSETS, &sizes].concat();
    let numbers = [Halt::NUMBERS, Stage::NUMBERS, Before::NUMBERS, List::NUMBERS, FLAGS].concat();
    let offsets = offsets.into_iter().map(|(name, value)| (name, value as u32));
    let integers = offsets.chain(numbers).chain(limits).chain(counts);
    let integers =
        integers.map(|(name, value)| format!("const {} = {value}u;\n", name.to_uppercase()));
    let floats = floats.into_iter().chain(more);
    integers.chain(floats.map(|(name, value)| format!("const {name} = {value:?}f;\n"))).collect()
}
