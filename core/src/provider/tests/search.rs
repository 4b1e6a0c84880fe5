use super::*;
use crate::provider::SearchIndex;
use crate::provider::search::{definitions, found, read_call, read_search};

fn catalog() -> [Definition; 4] {
    let tools = [
        ("a__sendMessage", "Posts to a channel.", "channel"),
        ("b__read_file", "Gives the contents.", "path"),
        ("c__read_file", "Gives the contents.", "path"),
        ("d__forecast", "Tells tomorrow's weather.", "postalCode"),
    ];
    tools.map(|(name, about, property)| {
        define(Format::Mcp, name, about, &json!({"properties": {property: {}}}).into()).unwrap()
    })
}

#[test]
fn tools_are_found_by_name_description_and_properties() {
    let index = SearchIndex::new(catalog().iter());
    for (query, limit, places) in [
        ("sending messages", 5, &[0][..]),
        ("read a file", 5, &[1, 2]),
        ("read a file", 1, &[1]),
        ("c__read_file", 5, &[2, 1]),
        ("weather", 5, &[3]),
        ("postal code", 5, &[3]),
        ("unicorn", 5, &[]),
        ("", 5, &[]),
    ] {
        assert_eq!(index.find(query, limit), places, "{query}");
    }
    assert!(SearchIndex::new([].into_iter()).find("file", 5).is_empty());
}

#[test]
fn a_tools_own_name_finds_it_first() {
    let tools = [("s__do_all", "Starts the job."), ("s__other", "Like s__do_all, but s__do_all is faster.")];
    let tools = tools.map(|(name, about)| define(Format::Mcp, name, about, &Json::EMPTY_OBJECT).unwrap());
    assert_eq!(SearchIndex::new(tools.iter()).find("s__do_all", 1), [0]);
}

#[test]
fn the_fixed_tools_read_their_arguments() {
    let [search, call] = definitions(Format::Gemini, &["git".into(), "files".into()]);
    assert!(search.description().contains("git, files"));
    let searched = |text| read_search(&search.arguments(text).unwrap());
    assert_eq!(searched(r#"{"query":"a","limit":null}"#), ("a".into(), 5));
    assert_eq!(searched(r#"{"query":"a","limit":999}"#), ("a".into(), 20));
    for (arguments, text) in [(r#"{"n": 1}"#, r#"{"n": 1}"#), (r#""{\"n\": 1}""#, r#"{"n": 1}"#), ("null", "")] {
        let checked = call.arguments(&format!(r#"{{"name":"t","arguments":{arguments}}}"#)).unwrap();
        assert_eq!(read_call(&checked), ("t".into(), text.into()));
    }
    assert!(call.arguments(r#"{"name":"t","path":"a"}"#).unwrap_err().contains("'path'"));
}

#[test]
fn found_definitions_come_whole_and_within_the_budget() {
    let catalog = catalog();
    let tools: Vec<_> = catalog.iter().collect();
    let first = catalog[0].json.as_str().len();
    for budget in 50..600 {
        let text = found(&tools, budget, &Default::default());
        assert!(text.len() <= budget, "{text}");
        let whole = text.lines().zip(&catalog).take_while(|(line, tool)| *line == tool.json.as_str()).count();
        assert_eq!(whole == 0, budget < first);
        if whole > 0 {
            assert!(text.lines().skip(whole).all(|note| note.starts_with(&format!("[{} more", 4 - whole))), "{text}");
        }
    }
    assert_eq!(found(&tools, 600, &Default::default()).lines().count(), 4);
    assert!(found(&[], 100, &Default::default()).starts_with("No tool matches"));
}
