//! Takes from a module of many kernels the text of one.
//!
//! A driver then reads no more than it compiles. And a kernel whose text a new switch leaves as it was
//! need not be compiled again.

use std::collections::HashMap;
use std::ops::Range;

/// A declaration at the top level of the module.
struct Item {
    text: Range<usize>,
    /// The items that it may name. A local variable can hide one, which only adds dead code.
    uses: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Outline {
    /// Without its comments.
    source: String,
    items: Vec<Item>,
    by_name: HashMap<String, usize>,
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The words of `text` that follow no dot, each with the character after it.
fn words(text: &str) -> impl Iterator<Item = (&str, Option<char>)> {
    let mut is_field = false;
    text.split_inclusive(|letter| !is_in_name(letter)).filter_map(move |piece| {
        let word = piece.trim_end_matches(|letter| !is_in_name(letter));
        let was_field = std::mem::replace(&mut is_field, piece.ends_with('.'));
        (!was_field && !word.is_empty()).then(|| (word, piece[word.len()..].chars().next()))
    })
}

fn declared_name(item: &str) -> Option<&str> {
    let keywords = ["fn", "const", "struct", "alias", "var"];
    let mut words = words(item).skip_while(|(word, _)| !keywords.contains(word)).skip(1);
    // The address space of a variable comes before its name.
    words.find(|(_, next)| !matches!(next, Some(',' | '>'))).map(|(name, _)| name)
}

impl Outline {
    pub fn new(module: &str) -> Self {
        let code = module.lines().map(|line| line.split("//").next().unwrap_or(line).trim_end());
        let source: String = code.filter(|it| !it.is_empty()).flat_map(|it| [it, "\n"]).collect();
        let (mut texts, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, letter) in source.match_indices(['{', '}', ';']) {
            depth += i32::from(letter == "{") - i32::from(letter == "}");
            if depth == 0 {
                texts.push(std::mem::replace(&mut start, at + 1)..at + 1);
            }
        }
        let named = |(index, text): (usize, &Range<usize>)| {
            Some((declared_name(&source[text.clone()])?.to_owned(), index))
        };
        let by_name: HashMap<_, _> = texts.iter().enumerate().filter_map(named).collect();
        // Fields and local variables share names with bindings and functions. But a binding is only used
        // through an index or a field, and a function through a call.
        let followers = |text: &Range<usize>| match &source[text.clone()] {
            text if text.contains("@binding") => "[.",
            text if text.contains("fn ") => "(",
            _ => "",
        };
        let followers: Vec<_> = texts.iter().map(followers).collect();
        let item = |text: &Range<usize>| {
            let used = |(word, next): (&str, Option<char>)| {
                let fits = |it: &str| it.is_empty() || next.is_some_and(|next| it.contains(next));
                by_name.get(word).copied().filter(|&item| fits(followers[item]))
            };
            Item {
                text: text.clone(),
                uses: words(&source[text.clone()]).filter_map(used).collect(),
            }
        };
        let items = texts.iter().map(item).collect();
        Self { source, items, by_name }
    }

    /// A module that has the entry point `name`, and no more than that needs.
    pub fn kernel(&self, name: &str) -> String {
        let (mut is_needed, mut waiting) =
            (vec![false; self.items.len()], vec![self.by_name[name]]);
        while let Some(item) = waiting.pop() {
            if !std::mem::replace(&mut is_needed[item], true) {
                waiting.extend(&self.items[item].uses);
            }
        }
        let needed = self.items.iter().zip(is_needed).filter(|(_, is_needed)| *is_needed);
        needed.map(|(item, _)| &self.source[item.text.clone()]).collect()
    }
}

/// Compiles the one kernel of `code`.
pub(crate) fn compile(
    device: &wgpu::Device,
    layout: &wgpu::PipelineLayout,
    name: &str,
    code: &str,
) -> wgpu::ComputePipeline {
    let (label, source) = (Some(name), wgpu::ShaderSource::Wgsl(code.into()));
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(layout),
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: label,
        // Kernels write their workgroup memory before they read it.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}

#[cfg(test)]
mod tests {
    use super::Outline;

    const MODULE: &str = "
        const JOINTS = true; // Not in `count`.
        struct Sizes { rows: u32, joints: u32 }
        @group(0) @binding(0) var<storage, read_write> rows: array<u32>;
        @group(0) @binding(1) var<uniform> sizes: Sizes;
        var<private> place = 3u;
        fn twice(rows: u32) -> u32 { if rows > 0u { return 2u * rows; } return place; }
        @compute @workgroup_size(1) fn count() { _ = twice(sizes.rows); }
        @compute @workgroup_size(1) fn join() { rows[0] = u32(JOINTS); }";

    #[test]
    fn a_kernel_keeps_what_it_uses_and_nothing_else() {
        let [count, join] = ["count", "join"].map(|name| Outline::new(MODULE).kernel(name));
        for (code, bindings) in [(&count, "sizes"), (&join, "rows")] {
            let (module, _) = crate::shader_tests::validated(code);
            let bound = module.global_variables.iter().filter(|(_, it)| it.binding.is_some());
            assert_eq!(Vec::from_iter(bound.flat_map(|(_, it)| &it.name)), [bindings]);
        }
        let other = Outline::new(&MODULE.replace("true", "false"));
        assert!(other.kernel("count") == count && other.kernel("join") != join);
    }
}
