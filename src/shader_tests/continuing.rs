//! Forbids a loop's `continuing` block, and its `break if`, to use a `let` of the loop's body.
//!
//! WGSL allows that. But naga 31 writes the block above the body in HLSL, where the `let` has no
//! name yet. It then works the value out again from variables that have changed since, or, if the
//! value came from a call, writes nothing at all. Use a `var` instead.

use std::collections::HashSet;

use naga::{Block, Expression, Function, Handle, Statement};

use super::{assert_no_module_has, validated};

type Value = Handle<Expression>;

/// The statements of `block` and of every block within it.
fn statements(block: &Block) -> Vec<&Statement> {
    let mut all = Vec::new();
    for statement in block {
        let inner = match statement {
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            _ => Vec::new(),
        };
        all.push(statement);
        all.extend(inner.into_iter().flat_map(statements));
    }
    all
}

/// The values that `statement` itself works out.
fn made_by(statement: &Statement) -> Vec<Value> {
    match *statement {
        Statement::Emit(ref range) => range.clone().collect(),
        Statement::Call { result, .. } | Statement::Atomic { result, .. } => Vec::from_iter(result),
        Statement::WorkGroupUniformLoad { result, .. } => vec![result],
        _ => Vec::new(),
    }
}

/// The values that `statement` itself uses. An unknown kind fails the test rather than pass it.
fn used_by(statement: &Statement, function: &Function) -> Vec<Value> {
    match *statement {
        Statement::Emit(ref range) => {
            range.clone().flat_map(|value| operands(&function.expressions[value])).collect()
        }
        Statement::Block(_) => Vec::new(),
        Statement::If { condition, .. } => vec![condition],
        Statement::Store { pointer, value } => vec![pointer, value],
        Statement::Call { ref arguments, .. } => arguments.clone(),
        ref other => panic!("list the operands of {other:?} here"),
    }
}

fn operands(expression: &Expression) -> Vec<Value> {
    use Expression as E;
    match *expression {
        E::Load { pointer: only }
        | E::AccessIndex { base: only, .. }
        | E::Splat { value: only, .. }
        | E::Swizzle { vector: only, .. }
        | E::Unary { expr: only, .. }
        | E::As { expr: only, .. }
        | E::Bitcast { expr: only, .. }
        | E::Relational { argument: only, .. }
        | E::ArrayLength(only) => vec![only],
        E::Access { base: left, index: right } | E::Binary { left, right, .. } => vec![left, right],
        E::Select { condition, accept, reject } => vec![condition, accept, reject],
        E::Math { arg, arg1, arg2, arg3, .. } => {
            [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect()
        }
        E::Compose { ref components, .. } => components.clone(),
        ref other => panic!("list the operands of {other:?} here"),
    }
}

/// Each value of a loop's body that its `continuing` uses, as "`name` in function".
fn carried_values(source: &str) -> Vec<String> {
    let (module, _) = validated(source);
    let functions = module.functions.iter().map(|(_, function)| function);
    let mut found = Vec::new();
    for function in functions.chain(module.entry_points.iter().map(|entry| &entry.function)) {
        for statement in statements(&function.body) {
            let Statement::Loop { body, continuing, break_if } = statement else { continue };
            let made: HashSet<_> = statements(body).into_iter().flat_map(made_by).collect();
            let used = statements(continuing).into_iter().flat_map(|it| used_by(it, function));
            for value in used.chain(*break_if).filter(|value| made.contains(value)) {
                let name = function.named_expressions.get(&value).map_or("a value", |it| it);
                found.push(format!("`{name}` in {}", function.name.as_deref().unwrap_or_default()));
            }
        }
    }
    found
}

#[test]
fn no_continuing_block_uses_a_let_of_its_loop() {
    assert_no_module_has(carried_values);
}

#[test]
fn each_way_to_carry_a_let_into_continuing_is_found() {
    let found = |body: &str, continuing: &str| {
        carried_values(&format!(
            "fn one() -> u32 {{ return 1u; }}
            fn count(most: u32) {{
                var all = array(0u, 0u);
                var n = 0u;
                let outer = most + 1u;
                loop {{ {body} continuing {{ n++; {continuing} }} }}
            }}"
        ))
    };
    for (body, continuing) in [
        ("let it = n > 2u;", "break if it;"),
        ("let it = n + 1u;", "break if min(it, most) == 3u;"),
        ("let it = one();", "break if n > outer || n > it;"),
        ("let it = n % 2u;", "all[it] = n; break if n > 3u;"),
        ("let it = &all[n % 2u];", "*it = n; break if n > 3u;"),
    ] {
        assert_eq!(found(body, continuing), ["`it` in count"], "{body} {continuing}");
    }
    assert!(found("var it = n + 1u;", "let own = it + outer; break if own > 9u;").is_empty());
}
