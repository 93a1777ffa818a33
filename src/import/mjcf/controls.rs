//! An MJCF's actuators and keyframes.

use std::collections::HashMap;

use super::Reader;
use super::defaults::{ACTUATORS, MAIN, Styled};
use crate::import::Refusal;
use crate::import::model::{Actuator, Keyframe, OPEN};

const IGNORED: [&str; 5] = ["dyntype", "timeconst", "armature", "damping", "delay"];

impl Reader<'_> {
    pub(super) fn read_controls(&mut self) -> Result<(), Refusal> {
        let (joints, mut bounded) = (self.model.joint_links(), HashMap::new());
        for (number, element) in self.entries("actuator").enumerate() {
            let styled = self.defaults.style(element, &ACTUATORS, MAIN)?;
            let joint = element.get("joint").or(element.get("jointinparent"));
            let name =
                element.get("name").or(joint).map_or(format!("actuator {number}"), Into::into);
            let law = law_of(&styled)?;
            let link = joint.and_then(|joint| joints.get(joint)).copied().filter(|_| law.is_some());
            match link {
                Some(_) => self.note_ignored(&styled, &IGNORED),
                None => self.model.notes.add("actuators were ignored", &name),
            }
            let (gain, bias) = law.unwrap_or_default();
            let forces = styled.range("forcerange", "forcelimited")?;
            if bias[1..] != [0.0; 2] {
                self.note_lopsided(forces, &name);
            }
            if let Some(was_bounded) = link.and_then(|link| bounded.insert(link, forces != OPEN))
                && (was_bounded || forces != OPEN)
            {
                self.model.notes.add("the actuators of one joint pool their force ranges", &name);
            }
            let limits = link.and_then(|link| Some(self.model.links[link].pivot()?.limits));
            let controls = match (limits, styled.size("inheritrange")?) {
                (Some([low, high]), share) if share > 0.0 && (high - low).is_finite() => {
                    [-0.5, 0.5].map(|side| low.midpoint(high) + side * share * (high - low))
                }
                _ => styled.range("ctrlrange", "ctrllimited")?,
            };
            self.model.actuators.push(Actuator {
                name,
                link,
                gear: styled.number("gear", 1.0)?,
                gain,
                bias,
                controls,
                forces,
            });
        }
        let positions: usize = self.model.links.iter().map(|link| link.widths()[0]).sum();
        for (number, key) in self.entries("keyframe").enumerate() {
            let keyframe = Keyframe {
                name: key.get("name").map_or(number.to_string(), Into::into),
                positions: key.list("qpos")?,
                speeds: key.list("qvel")?,
                controls: key.list("ctrl")?,
            };
            if key.get("mpos").or(key.get("mquat")).is_some() {
                self.model.notes.add("keyframes do not move mocap bodies", &keyframe.name);
            }
            match keyframe.positions.len() <= positions {
                true => self.model.keyframes.push(keyframe),
                false => {
                    self.model.notes.add("keyframes that do not fit were ignored", &keyframe.name)
                }
            }
        }
        Ok(())
    }
}

/// The gain and the bias, if the force is linear in the control, the length and the speed.
/// Each kind of actuator is a short way to write a `general` one.
fn law_of(actuator: &Styled) -> Result<Option<(f64, [f64; 3])>, Refusal> {
    let (mut gain, mut bias, mut is_biased, mut is_linear) = (1.0, [0.0; 3], false, true);
    for &element in &actuator.0 {
        let layer = Styled(vec![element]);
        match element.tag.as_str() {
            "motor" => (gain, is_biased, is_linear) = (1.0, false, true),
            "position" => {
                gain = layer.number("kp", gain)?;
                let damping = layer.number("dampratio", -layer.number("kv", -bias[2])?)?;
                (bias, is_biased, is_linear) = ([0.0, -gain, damping], true, true);
            }
            "velocity" => {
                gain = layer.number("kv", gain)?;
                (bias, is_biased, is_linear) = ([0.0, 0.0, -gain], true, true);
            }
            "general" => {
                (gain, bias) = (layer.number("gainprm", gain)?, layer.numbers("biasprm", bias)?);
                is_biased = element.get("biastype").map_or(is_biased, |kind| kind != "none");
            }
            _ => is_linear = false,
        }
    }
    let is_among = |key, kinds: &[&str]| actuator.word(key).is_none_or(|it| kinds.contains(&it));
    is_linear &= is_among("gaintype", &["fixed"])
        && is_among("biastype", &["none", "affine"])
        && is_among("dyntype", &["none", "filter", "filterexact"]);
    bias = if is_biased { bias } else { [0.0; 3] };
    Ok((is_linear && bias[1] <= 0.0).then_some((gain, bias)))
}
