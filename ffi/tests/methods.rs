//! The headers keep up with the core.

use toolberth::bridge::METHODS;

const C: &str = include_str!("../../include/toolberth.h");
const CPP: &str = include_str!("../../include/toolberth.hpp");

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

#[test]
fn every_method_is_a_c_function_with_the_same_parameters() {
    for method in METHODS {
        let function = format!("tberth_{}_{}", method.object, method.name);
        let returns = if method.immediate { "tberth_status" } else { "tberth_operation" };
        let declared = between(C, &format!("\n{returns} {function}("), ");");
        let declared = declared.unwrap_or_else(|| panic!("toolberth.h lacks `{returns} {function}`"));
        let names = declared.split(',').skip(1).filter_map(|parameter| parameter.rsplit(' ').next());
        assert_eq!(names.filter(|name| !name.starts_with('*')).collect::<Vec<_>>(), method.parameters, "{function}");
    }
}

#[test]
fn every_method_is_a_cpp_method_over_its_c_function() {
    for method in METHODS {
        let class = method.object[..1].to_uppercase() + &method.object[1..];
        let body = between(CPP, &format!("\nclass {class} "), "\n};").expect("a class for each object");
        let pieces = [format!(" {}(", method.name), format!("(tberth_{}_{},", method.object, method.name)];
        assert!(pieces.iter().all(|piece| body.contains(piece)), "toolberth.hpp lacks `{class}::{}`", method.name);
    }
}

#[test]
fn every_c_function_states_its_threads() {
    let functions = between(C, "extern \"C\" {\n#endif", "#ifdef __cplusplus").unwrap();
    for function in functions.split("\n\n").filter(|paragraph| paragraph.ends_with(");")) {
        assert!(function.contains("// Any thread"), "{function}");
    }
}
