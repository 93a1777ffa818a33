//! Cuts an array of structs that one binding cannot hold into strips: an array for each run of
//! fields. Shaders are then rewritten to name the strip, so no access has to choose a page.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use wgpu::naga;

use crate::settings::Settings;
use crate::solver::shader::{Extras, shared_source, wgsl};

/// A wider struct is cut no finer than this, which bounds the bindings of a kernel.
const NARROWEST: usize = 32;
/// The field of `Row` that is cut further, since accessors hide it.
const POINTS: &str = "points";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Field {
    pub name: String,
    kind: String,
    pub bytes: Range<usize>,
}

/// The fields of every struct that a table may hold.
pub(super) static STRUCTS: LazyLock<HashMap<String, Vec<Field>>> = LazyLock::new(|| {
    let shared = shared_source(&Settings::default(), Extras::default());
    let constants = &shared[..shared.find("//").unwrap_or(0)];
    let source = constants.to_owned() + wgsl!("types" "resident/types");
    let module = naga::front::wgsl::parse_str(&source).expect("a test parses the same text");
    let described = module.types.iter().filter_map(|(_, ty)| {
        let (Some(name), naga::TypeInner::Struct { members, span }) = (&ty.name, &ty.inner) else {
            return None;
        };
        let text = &source[source.find(&format!("struct {name} {{"))?..];
        let ends = members.iter().skip(1).map(|member| member.offset).chain([*span]);
        let fields = members.iter().zip(ends).map(|(member, end)| {
            let name = member.name.clone()?;
            let line =
                text.lines().find_map(|line| line.trim().strip_prefix(&format!("{name}: ")))?;
            let kind = line.trim_end_matches(',').to_owned();
            Some(Field { name, kind, bytes: member.offset as usize..end as usize })
        });
        Some((name.clone(), fields.collect::<Option<_>>()?))
    });
    described.collect()
});

/// The fields of `element` in strips of at most `width` bytes, or as narrow as they can be.
pub(super) fn cut(element: &str, width: usize) -> Vec<Vec<Field>> {
    let Some(whole) = STRUCTS.get(element) else { return Vec::new() };
    let size = whole.last().map_or(0, |field| field.bytes.end);
    let width = if size > 16 { width.max(NARROWEST) } else { width };
    let fields = whole.iter().flat_map(|field| {
        if field.name != POINTS || field.bytes.len() <= width {
            return vec![field.clone()];
        }
        let point = |(index, start)| Field {
            name: format!("point_{index}"),
            kind: "vec4f".into(),
            bytes: start..start + 16,
        };
        field.bytes.clone().step_by(16).enumerate().map(point).collect()
    });
    let fields: Vec<_> = fields.collect();
    let grain = if size > 16 { 16 } else { 4 };
    let mut strips: Vec<Vec<Field>> = Vec::new();
    for cell in fields.chunk_by(|_, next| next.bytes.start % grain != 0) {
        let end = cell[cell.len() - 1].bytes.end;
        match strips.last_mut().filter(|strip| end - strip[0].bytes.start <= width) {
            Some(strip) => strip.extend_from_slice(cell),
            None => strips.push(cell.to_vec()),
        }
    }
    strips
}

pub(super) fn bytes_of(strip: &[Field]) -> Range<usize> {
    strip[0].bytes.start..strip[strip.len() - 1].bytes.end
}

/// The struct of one strip.
pub(super) fn declaration(name: &str, strip: &[Field]) -> String {
    let fields: String = strip.iter().map(|it| format!("{}: {}, ", it.name, it.kind)).collect();
    format!("struct {name} {{ {fields}}}\n")
}

/// The accessors of a row's points, for rows that are cut into these strips.
pub(super) fn row_accessors(strips: &[Vec<Field>]) -> String {
    let is_whole = strips.iter().flatten().any(|field| field.name == POINTS);
    let point = |index: usize| match is_whole {
        true => format!("rows[slot].points[{index}]"),
        false => format!("rows[slot].point_{index}"),
    };
    let each = |statement: &dyn Fn(String) -> String| {
        if is_whole {
            return statement("rows[slot].points[index]".into());
        }
        let case = |index| format!("case {index}u: {{ {} }} ", statement(point(index)));
        let cases: String = (0..4).map(case).collect();
        format!("switch index {{ {cases}default: {{ {} }} }}", statement(point(4)))
    };
    let all: String = (0..4).map(|index| format!("{} = points[{index}]; ", point(index))).collect();
    format!(
        "fn row_point(slot: u32, index: u32) -> vec4f {{ {} }}
        fn set_separation(slot: u32, index: u32, separation: f32) {{ {} }}
        fn set_row_points(slot: u32, points: mat4x4f, centre: vec4f) {{ {all}{} = centre; }}\n",
        each(&|point| format!("return {point};")),
        each(&|point| format!("{point}.w = separation;")),
        point(4),
    )
}

/// Turns each `table[…].field` into `table_n[…].field`, where strip n has that field.
pub(super) fn rewrite(source: &str, table: &str, strips: &[Vec<Field>]) -> String {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let strip_at = |text: &str| {
        let mut depth = 0;
        let close = text.find(|letter| {
            depth += i32::from(letter == '[') - i32::from(letter == ']');
            depth == 0
        })?;
        let field = text[close + 1..].strip_prefix('.')?.split(|letter| !is_name(letter)).next()?;
        strips.iter().position(|strip| strip.iter().any(|it| it.name == field))
    };
    let (mut rewritten, mut done) = (String::new(), 0);
    for (start, _) in source.match_indices(&format!("{table}[")) {
        let end = start + table.len();
        let is_whole_word = !source[..start].ends_with(|letter| is_name(letter) || letter == '.');
        if let Some(strip) = strip_at(&source[end..]).filter(|_| is_whole_word) {
            _ = write!(rewritten, "{}_{strip}", &source[std::mem::replace(&mut done, end)..end]);
        }
    }
    rewritten + &source[done..]
}
