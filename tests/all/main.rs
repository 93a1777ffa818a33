//! The tests that use only the public API or the program, as one binary so that they link once.

mod allocations;
mod body_edits;
mod changing;
mod characters;
mod divisions;
mod edit_audit;
mod embed_backends;
mod embed_device;
mod embed_frames;
mod embed_kit;
mod exact_contacts;
mod exact_joints;
mod exact_kit;
mod fast_bodies;
mod figure_kit;
mod forces;
mod free_motion;
mod gpu_costs;
mod impacts;
#[cfg(feature = "cli")]
mod import_folders;
#[cfg(feature = "import")]
mod import_gltf;
#[cfg(feature = "import")]
mod import_kit;
#[cfg(feature = "import")]
mod import_mjcf;
#[cfg(feature = "import")]
mod import_urdf;
mod joint_kit;
mod joint_life;
mod joint_resets;
#[cfg(feature = "run")]
mod library_runs;
mod linkages;
mod manual;
mod markers;
mod mechanisms;
#[cfg(feature = "import")]
mod motion_capture;
mod motors;
mod peer_search;
#[cfg(feature = "cli")]
mod program_bench;
#[cfg(feature = "cli")]
mod program_diff;
#[cfg(feature = "cli")]
mod program_drive;
#[cfg(feature = "cli")]
mod program_energy;
#[cfg(feature = "cli")]
mod program_exact;
#[cfg(feature = "cli")]
mod program_expect;
#[cfg(feature = "cli")]
mod program_exports;
#[cfg(feature = "cli")]
mod program_folder;
#[cfg(feature = "cli")]
mod program_meshes;
#[cfg(feature = "cli")]
mod program_outputs;
#[cfg(feature = "cli")]
mod program_pictures;
#[cfg(feature = "cli")]
mod program_run;
#[cfg(feature = "cli")]
mod program_schema;
#[cfg(all(feature = "cli", unix))]
mod program_signals;
#[cfg(feature = "cli")]
mod program_skins;
mod queries;
mod random_mechanisms;
mod refusals;
#[cfg(feature = "cli")]
mod released;
mod repeatability;
mod resident;
mod resting;
mod scale;
mod scene_built_in;
mod scene_errors;
mod scene_experiments;
mod scene_files;
mod scene_joints;
mod scene_kit;
mod scene_mechanisms;
mod scene_running;
mod scene_saving;
mod scene_scenery;
mod scene_tracks;
mod seams;
mod sensors;
mod shape_kit;
mod shape_making;
mod shape_resting;
mod sleeping;
mod stiffness;
mod support;
mod tight_fits;
mod tree_dynamics;
mod tree_energy;
mod tree_life;
mod tree_motion;
mod turning;
